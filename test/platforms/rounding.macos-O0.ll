; ModuleID = 'rounding.c'
source_filename = "rounding.c"
target datalayout = "e-m:o-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "arm64-apple-macosx14.0.0"

%struct.div_t = type { i32, i32 }

@x = global double -2.500000e+00, align 8
@y = global float 3.500000e+00, align 4
@.str = private unnamed_addr constant [17 x i8] c"%ld %ld %ld %ld\0A\00", align 1
@.str.1 = private unnamed_addr constant [19 x i8] c"%lld %lld %lld %d\0A\00", align 1
@.str.2 = private unnamed_addr constant [7 x i8] c"%d %d\0A\00", align 1

; Function Attrs: noinline nounwind optnone ssp uwtable(sync)
define i32 @main() #0 {
  %1 = alloca %struct.div_t, align 4
  %2 = load volatile double, ptr @x, align 8
  %3 = call i64 @llvm.lround.i64.f64(double %2)
  %4 = load volatile double, ptr @x, align 8
  %5 = call i64 @llvm.lrint.i64.f64(double %4)
  %6 = load volatile float, ptr @y, align 4
  %7 = call i64 @llvm.lround.i64.f32(float %6)
  %8 = load volatile float, ptr @y, align 4
  %9 = call i64 @llvm.lrint.i64.f32(float %8)
  %10 = call i32 (ptr, ...) @printf(ptr noundef @.str, i64 noundef %3, i64 noundef %5, i64 noundef %7, i64 noundef %9)
  %11 = load volatile double, ptr @x, align 8
  %12 = call i64 @llvm.llround.i64.f64(double %11)
  %13 = load volatile float, ptr @y, align 4
  %14 = call i64 @llvm.llround.i64.f32(float %13)
  %15 = load volatile float, ptr @y, align 4
  %16 = call i64 @llvm.llrint.i64.f32(float %15)
  %17 = load volatile float, ptr @y, align 4
  %18 = call float @scalbnf(float noundef %17, i32 noundef 3) #4
  %19 = fptosi float %18 to i32
  %20 = call i32 (ptr, ...) @printf(ptr noundef @.str.1, i64 noundef %12, i64 noundef %14, i64 noundef %16, i32 noundef %19)
  %21 = load volatile float, ptr @y, align 4
  %22 = fptosi float %21 to i32
  %23 = sub nsw i32 %22, 20
  %24 = call i64 @div(i32 noundef %23, i32 noundef 5) #4
  store i64 %24, ptr %1, align 4
  %25 = getelementptr inbounds %struct.div_t, ptr %1, i32 0, i32 0
  %26 = load i32, ptr %25, align 4
  %27 = getelementptr inbounds %struct.div_t, ptr %1, i32 0, i32 1
  %28 = load i32, ptr %27, align 4
  %29 = call i32 (ptr, ...) @printf(ptr noundef @.str.2, i32 noundef %26, i32 noundef %28)
  ret i32 0
}

declare i32 @printf(ptr noundef, ...) #1

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.lround.i64.f64(double) #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.lrint.i64.f64(double) #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.lround.i64.f32(float) #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.lrint.i64.f32(float) #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.llround.i64.f64(double) #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.llround.i64.f32(float) #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.llrint.i64.f32(float) #2

; Function Attrs: nounwind willreturn memory(none)
declare float @scalbnf(float noundef, i32 noundef) #3

; Function Attrs: nounwind willreturn memory(none)
declare i64 @div(i32 noundef, i32 noundef) #3

attributes #0 = { noinline nounwind optnone ssp uwtable(sync) "frame-pointer"="non-leaf" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="apple-m1" "target-features"="+aes,+altnzcv,+ccdp,+ccidx,+complxnum,+crc,+dit,+dotprod,+flagm,+fp-armv8,+fp16fml,+fptoint,+fullfp16,+jsconv,+lse,+neon,+pauth,+perfmon,+predres,+ras,+rcpc,+rdm,+sb,+sha2,+sha3,+specrestrict,+ssbs,+v8.1a,+v8.2a,+v8.3a,+v8.4a,+v8a,+zcm,+zcz" }
attributes #1 = { "frame-pointer"="non-leaf" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="apple-m1" "target-features"="+aes,+altnzcv,+ccdp,+ccidx,+complxnum,+crc,+dit,+dotprod,+flagm,+fp-armv8,+fp16fml,+fptoint,+fullfp16,+jsconv,+lse,+neon,+pauth,+perfmon,+predres,+ras,+rcpc,+rdm,+sb,+sha2,+sha3,+specrestrict,+ssbs,+v8.1a,+v8.2a,+v8.3a,+v8.4a,+v8a,+zcm,+zcz" }
attributes #2 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { nounwind willreturn memory(none) "frame-pointer"="non-leaf" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="apple-m1" "target-features"="+aes,+altnzcv,+ccdp,+ccidx,+complxnum,+crc,+dit,+dotprod,+flagm,+fp-armv8,+fp16fml,+fptoint,+fullfp16,+jsconv,+lse,+neon,+pauth,+perfmon,+predres,+ras,+rcpc,+rdm,+sb,+sha2,+sha3,+specrestrict,+ssbs,+v8.1a,+v8.2a,+v8.3a,+v8.4a,+v8a,+zcm,+zcz" }
attributes #4 = { nounwind willreturn memory(none) }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"uwtable", i32 1}
!3 = !{i32 7, !"frame-pointer", i32 1}
!4 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
