; Every comparison of doubles, on operands that are less, equal, greater and unordered.

@line = constant [30 x i8] c"%d%d%d%d%d%d%d %d%d%d%d%d%d%d\00"

declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)

define void @show(double %a, double %b) {
  %is.oeq = fcmp oeq double %a, %b
  %oeq = zext i1 %is.oeq to i32
  %is.ogt = fcmp ogt double %a, %b
  %ogt = zext i1 %is.ogt to i32
  %is.oge = fcmp oge double %a, %b
  %oge = zext i1 %is.oge to i32
  %is.olt = fcmp olt double %a, %b
  %olt = zext i1 %is.olt to i32
  %is.ole = fcmp ole double %a, %b
  %ole = zext i1 %is.ole to i32
  %is.one = fcmp one double %a, %b
  %one = zext i1 %is.one to i32
  %is.ord = fcmp ord double %a, %b
  %ord = zext i1 %is.ord to i32
  %is.ueq = fcmp ueq double %a, %b
  %ueq = zext i1 %is.ueq to i32
  %is.ugt = fcmp ugt double %a, %b
  %ugt = zext i1 %is.ugt to i32
  %is.uge = fcmp uge double %a, %b
  %uge = zext i1 %is.uge to i32
  %is.ult = fcmp ult double %a, %b
  %ult = zext i1 %is.ult to i32
  %is.ule = fcmp ule double %a, %b
  %ule = zext i1 %is.ule to i32
  %is.une = fcmp une double %a, %b
  %une = zext i1 %is.une to i32
  %is.uno = fcmp uno double %a, %b
  %uno = zext i1 %is.uno to i32
  call i32 (ptr, ...) @printf(ptr @line, i32 %oeq, i32 %ogt, i32 %oge, i32 %olt, i32 %ole, i32 %one, i32 %ord,
    i32 %ueq, i32 %ugt, i32 %uge, i32 %ult, i32 %ule, i32 %une, i32 %uno)
  call i32 @putchar(i32 10)
  ret void
}

define i32 @main() {
  call void @show(double 1.0, double 2.0)
  call void @show(double 0.0, double -0.0)
  call void @show(double 2.0, double 1.0)
  call void @show(double 1.0, double 0x7FF8000000000000)
  ret i32 0
}
