; Function pointers, a switch that feeds phis, a struct as a result, and an array of variable length.

@operations = constant [3 x ptr] [ptr @halve, ptr @triple, ptr @abs]
@format = constant [13 x i8] c"%d %d %u %d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @abs(i32)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)

define i32 @halve(i32 %n) {
  %half = lshr i32 %n, 1
  ret i32 %half
}

define i32 @triple(i32 %n) {
  %product = mul i32 %n, 1431655765
  ret i32 %product
}

define { i32, i32 } @divide(i32 %n) {
  %quotient = sdiv i32 %n, 4
  %remainder = urem i32 %n, 7
  %half = insertvalue { i32, i32 } poison, i32 %quotient, 0
  %pair = insertvalue { i32, i32 } %half, i32 %remainder, 1
  ret { i32, i32 } %pair
}

define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i8 [ -5, %entry ], [ %next, %chosen ]
  switch i8 %n, label %other [
    i8 -5, label %chosen
    i8 -4, label %second
    i8 -1, label %chosen
    i8 2, label %second
    i8 3, label %chosen
  ]
second:
  br label %chosen
other:
  br label %chosen
chosen:
  %index = phi i64 [ 0, %loop ], [ 0, %loop ], [ 0, %loop ], [ 1, %second ], [ 2, %other ]
  %wide = sext i8 %n to i32
  %saved = call ptr @llvm.stacksave.p0()
  %count = add i64 %index, 2000
  %array = alloca i32, i64 %count
  %element = getelementptr i32, ptr %array, i64 %index
  store i32 %wide, ptr %element
  %slot = getelementptr ptr, ptr @operations, i64 %index
  %operation = load ptr, ptr %slot
  %result = call i32 %operation(i32 %wide)
  %pair = call { i32, i32 } @divide(i32 %wide)
  %quotient = extractvalue { i32, i32 } %pair, 0
  %remainder = extractvalue { i32, i32 } %pair, 1
  %kept = load i32, ptr %element
  call i32 (ptr, ...) @printf(ptr @format, i32 %result, i32 %quotient, i32 %remainder, i32 %kept)
  call void @llvm.stackrestore.p0(ptr %saved)
  %next = add i8 %n, 1
  %more = icmp slt i8 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
