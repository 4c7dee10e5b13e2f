; ModuleID = 'rounding.c'
source_filename = "rounding.c"
target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-w64-windows-gnu"

%struct._div_t = type { i32, i32 }

@x = dso_local global double -2.500000e+00, align 8
@y = dso_local global float 3.500000e+00, align 4
@.str = private unnamed_addr constant [17 x i8] c"%ld %ld %ld %ld\0A\00", align 1
@.str.1 = private unnamed_addr constant [19 x i8] c"%lld %lld %lld %d\0A\00", align 1
@.str.2 = private unnamed_addr constant [7 x i8] c"%d %d\0A\00", align 1

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @main() #0 {
  %1 = alloca %struct._div_t, align 4
  %2 = load volatile double, ptr @x, align 8
  %3 = call i32 @lround(double noundef %2) #3
  %4 = load volatile double, ptr @x, align 8
  %5 = call i32 @lrint(double noundef %4) #3
  %6 = load volatile float, ptr @y, align 4
  %7 = call i32 @lroundf(float noundef %6) #3
  %8 = load volatile float, ptr @y, align 4
  %9 = call i32 @lrintf(float noundef %8) #3
  %10 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %3, i32 noundef %5, i32 noundef %7, i32 noundef %9)
  %11 = load volatile double, ptr @x, align 8
  %12 = call i64 @llround(double noundef %11) #3
  %13 = load volatile float, ptr @y, align 4
  %14 = call i64 @llroundf(float noundef %13) #3
  %15 = load volatile float, ptr @y, align 4
  %16 = call i64 @llrintf(float noundef %15) #3
  %17 = load volatile float, ptr @y, align 4
  %18 = call float @scalbnf(float noundef %17, i32 noundef 3) #3
  %19 = fptosi float %18 to i32
  %20 = call i32 (ptr, ...) @printf(ptr noundef @.str.1, i64 noundef %12, i64 noundef %14, i64 noundef %16, i32 noundef %19)
  %21 = load volatile float, ptr @y, align 4
  %22 = fptosi float %21 to i32
  %23 = sub nsw i32 %22, 20
  %24 = call i64 @div(i32 noundef %23, i32 noundef 5)
  store i64 %24, ptr %1, align 4
  %25 = getelementptr inbounds %struct._div_t, ptr %1, i32 0, i32 0
  %26 = load i32, ptr %25, align 4
  %27 = getelementptr inbounds %struct._div_t, ptr %1, i32 0, i32 1
  %28 = load i32, ptr %27, align 4
  %29 = call i32 (ptr, ...) @printf(ptr noundef @.str.2, i32 noundef %26, i32 noundef %28)
  ret i32 0
}

declare dso_local i32 @printf(ptr noundef, ...) #1

; Function Attrs: nounwind
declare dso_local i32 @lround(double noundef) #2

; Function Attrs: nounwind
declare dso_local i32 @lrint(double noundef) #2

; Function Attrs: nounwind
declare dso_local i32 @lroundf(float noundef) #2

; Function Attrs: nounwind
declare dso_local i32 @lrintf(float noundef) #2

; Function Attrs: nounwind
declare dso_local i64 @llround(double noundef) #2

; Function Attrs: nounwind
declare dso_local i64 @llroundf(float noundef) #2

; Function Attrs: nounwind
declare dso_local i64 @llrintf(float noundef) #2

; Function Attrs: nounwind
declare dso_local float @scalbnf(float noundef, i32 noundef) #2

declare dso_local i64 @div(i32 noundef, i32 noundef) #1

attributes #0 = { noinline nounwind optnone uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}

!0 = !{i32 1, !"wchar_size", i32 2}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"uwtable", i32 2}
!3 = !{i32 1, !"MaxTLSAlign", i32 65536}
!4 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
