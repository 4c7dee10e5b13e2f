; ModuleID = 'extras.c'
source_filename = "extras.c"
target datalayout = "e-m:o-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "arm64-apple-macosx14.0.0"

@values = global [5 x double] [double -0.000000e+00, double 0x37A16C262777579C, double 1.000000e+00, double 0xFFF0000000000000, double 0x7FF8000000000000], align 8
@.str = private unnamed_addr constant [14 x i8] c"%d%d%d%d%d%d \00", align 1
@__const.main.text = private unnamed_addr constant [7 x i8] c",a,,bc\00", align 1
@.str.1 = private unnamed_addr constant [2 x i8] c",\00", align 1
@.str.2 = private unnamed_addr constant [5 x i8] c"text\00", align 1
@.str.3 = private unnamed_addr constant [8 x i8] c"%ld %d\0A\00", align 1

; Function Attrs: noinline nounwind optnone ssp uwtable(sync)
define i32 @main() #0 {
  %1 = alloca i32, align 4
  %2 = alloca i32, align 4
  %3 = alloca double, align 8
  %4 = alloca [7 x i8], align 1
  %5 = alloca ptr, align 8
  %6 = alloca ptr, align 8
  store i32 0, ptr %1, align 4
  store i32 0, ptr %2, align 4
  br label %7

7:                                                ; preds = %31, %0
  %8 = load i32, ptr %2, align 4
  %9 = icmp slt i32 %8, 5
  br i1 %9, label %10, label %34

10:                                               ; preds = %7
  %11 = load i32, ptr %2, align 4
  %12 = sext i32 %11 to i64
  %13 = getelementptr inbounds [5 x double], ptr @values, i64 0, i64 %12
  %14 = load volatile double, ptr %13, align 8
  store double %14, ptr %3, align 8
  %15 = load double, ptr %3, align 8
  %16 = call i32 @__isnand(double noundef %15)
  %17 = load double, ptr %3, align 8
  %18 = fptrunc double %17 to float
  %19 = call i32 @__isinff(float noundef %18)
  %20 = load double, ptr %3, align 8
  %21 = call i32 @__isfinited(double noundef %20)
  %22 = load double, ptr %3, align 8
  %23 = fptrunc double %22 to float
  %24 = call i32 @__isnormalf(float noundef %23)
  %25 = load double, ptr %3, align 8
  %26 = call i32 @__signbitd(double noundef %25)
  %27 = load double, ptr %3, align 8
  %28 = fptrunc double %27 to float
  %29 = call i32 @__signbitf(float noundef %28)
  %30 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %16, i32 noundef %19, i32 noundef %21, i32 noundef %24, i32 noundef %26, i32 noundef %29)
  br label %31

31:                                               ; preds = %10
  %32 = load i32, ptr %2, align 4
  %33 = add nsw i32 %32, 1
  store i32 %33, ptr %2, align 4
  br label %7, !llvm.loop !5

34:                                               ; preds = %7
  call void @llvm.memcpy.p0.p0.i64(ptr align 1 %4, ptr align 1 @__const.main.text, i64 7, i1 false)
  %35 = getelementptr inbounds [7 x i8], ptr %4, i64 0, i64 0
  %36 = call ptr @strtok_r(ptr noundef %35, ptr noundef @.str.1, ptr noundef %5)
  store ptr %36, ptr %6, align 8
  br label %37

37:                                               ; preds = %43, %34
  %38 = load ptr, ptr %6, align 8
  %39 = icmp ne ptr %38, null
  br i1 %39, label %40, label %45

40:                                               ; preds = %37
  %41 = load ptr, ptr %6, align 8
  %42 = call i32 @puts(ptr noundef %41)
  br label %43

43:                                               ; preds = %40
  %44 = call ptr @strtok_r(ptr noundef null, ptr noundef @.str.1, ptr noundef %5)
  store ptr %44, ptr %6, align 8
  br label %37, !llvm.loop !7

45:                                               ; preds = %37
  call void @srandom(i32 noundef 1)
  %46 = getelementptr inbounds [7 x i8], ptr %4, i64 0, i64 0
  %47 = load i8, ptr %46, align 1
  %48 = sext i8 %47 to i32
  %49 = call i32 @isascii(i32 noundef %48)
  %50 = icmp ne i32 %49, 0
  br i1 %50, label %52, label %51

51:                                               ; preds = %45
  call void @perror(ptr noundef @.str.2) #4
  call void @perror(ptr noundef null) #4
  br label %52

52:                                               ; preds = %51, %45
  %53 = call i64 @random()
  %54 = call i32 @isascii(i32 noundef 128)
  %55 = call i32 (ptr, ...) @printf(ptr noundef @.str.3, i64 noundef %53, i32 noundef %54)
  %56 = load i32, ptr %1, align 4
  ret i32 %56
}

declare i32 @printf(ptr noundef, ...) #1

declare i32 @__isnand(double noundef) #1

declare i32 @__isinff(float noundef) #1

declare i32 @__isfinited(double noundef) #1

declare i32 @__isnormalf(float noundef) #1

declare i32 @__signbitd(double noundef) #1

declare i32 @__signbitf(float noundef) #1

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias nocapture writeonly, ptr noalias nocapture readonly, i64, i1 immarg) #2

declare ptr @strtok_r(ptr noundef, ptr noundef, ptr noundef) #1

declare i32 @puts(ptr noundef) #1

declare void @srandom(i32 noundef) #1

declare i32 @isascii(i32 noundef) #1

; Function Attrs: cold
declare void @perror(ptr noundef) #3

declare i64 @random() #1

attributes #0 = { noinline nounwind optnone ssp uwtable(sync) "frame-pointer"="non-leaf" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="apple-m1" "target-features"="+aes,+altnzcv,+ccdp,+ccidx,+complxnum,+crc,+dit,+dotprod,+flagm,+fp-armv8,+fp16fml,+fptoint,+fullfp16,+jsconv,+lse,+neon,+pauth,+perfmon,+predres,+ras,+rcpc,+rdm,+sb,+sha2,+sha3,+specrestrict,+ssbs,+v8.1a,+v8.2a,+v8.3a,+v8.4a,+v8a,+zcm,+zcz" }
attributes #1 = { "frame-pointer"="non-leaf" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="apple-m1" "target-features"="+aes,+altnzcv,+ccdp,+ccidx,+complxnum,+crc,+dit,+dotprod,+flagm,+fp-armv8,+fp16fml,+fptoint,+fullfp16,+jsconv,+lse,+neon,+pauth,+perfmon,+predres,+ras,+rcpc,+rdm,+sb,+sha2,+sha3,+specrestrict,+ssbs,+v8.1a,+v8.2a,+v8.3a,+v8.4a,+v8a,+zcm,+zcz" }
attributes #2 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { cold "frame-pointer"="non-leaf" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="apple-m1" "target-features"="+aes,+altnzcv,+ccdp,+ccidx,+complxnum,+crc,+dit,+dotprod,+flagm,+fp-armv8,+fp16fml,+fptoint,+fullfp16,+jsconv,+lse,+neon,+pauth,+perfmon,+predres,+ras,+rcpc,+rdm,+sb,+sha2,+sha3,+specrestrict,+ssbs,+v8.1a,+v8.2a,+v8.3a,+v8.4a,+v8a,+zcm,+zcz" }
attributes #4 = { cold }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"uwtable", i32 1}
!3 = !{i32 7, !"frame-pointer", i32 1}
!4 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
!5 = distinct !{!5, !6}
!6 = !{!"llvm.loop.mustprogress"}
!7 = distinct !{!7, !6}
