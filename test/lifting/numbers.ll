; Unsigned and narrow arithmetic, single precision, and the digits of printf.

@integers = constant [30 x i8] c"%lu %lu %lu %d %d %#x %+05d|\0A\00"
@floats = constant [32 x i8] c"%.20f %.0f %e %-8g|%g %.1f %ld\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare double @llvm.floor.f64(double)

define void @show(i64 %n, double %x) {
  %tenth = udiv i64 %n, 10
  %rest = urem i64 %n, 7
  %ratio = udiv i64 -2, %n
  %byte = trunc i64 %n to i8
  %sum = add i8 %byte, 127
  %signed = sext i8 %sum to i32
  %large = icmp ugt i8 %sum, 100
  %flag = sext i1 %large to i32
  %word = trunc i64 %n to i32
  %rotated = call i32 @llvm.fshl.i32(i32 %word, i32 %word, i32 %signed)
  %shifted = ashr i32 %word, 28
  call i32 (ptr, ...) @printf(ptr @integers, i64 %tenth, i64 %rest, i64 %ratio, i32 %signed, i32 %flag, i32 %rotated, i32 %shifted)
  %single = fptrunc double %x to float
  %widened = fpext float %single to double
  %unsigned = uitofp i64 %n to double
  %floor = call double @llvm.floor.f64(double %x)
  %whole = fptosi double %x to i64
  call i32 (ptr, ...) @printf(ptr @floats, double %widened, double %x, double %x, double %x, double %unsigned, double %floor, i64 %whole)
  ret void
}

define i32 @main() {
  call void @show(i64 -1, double 0.1)
  call void @show(i64 2147483649, double -2.5)
  call void @show(i64 -9223372036854775808, double 999999.5)
  ret i32 0
}
