; C that uses each region for one type, and so needs no flat memory.

declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare i32 @putchar(i32)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

define void @print(ptr %letters, i64 %count) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %bytes = shl i64 %index, 2
  %cell = getelementptr i8, ptr %letters, i64 %bytes
  %letter = load i32, ptr %cell
  %visible = add i32 %letter, 66
  call i32 @putchar(i32 %visible)
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  call i32 @putchar(i32 10)
  ret void
}

define i32 @main() {
  %rows = alloca [2 x ptr]
  %row = call ptr @calloc(i64 8, i64 4)
  %second = getelementptr [2 x ptr], ptr %rows, i64 0, i64 1
  store ptr %row, ptr %second
  %letters = load ptr, ptr %second
  call void @llvm.memset.p0.i64(ptr %letters, i8 -1, i64 8, i1 false)
  %third = getelementptr i32, ptr %letters, i64 2
  store i32 7, ptr %third
  call void @print(ptr %row, i64 8)
  call void @llvm.memmove.p0.p0.i64(ptr %third, ptr %row, i64 24, i1 false)
  call void @print(ptr %row, i64 8)
  call void @free(ptr %row)
  ret i32 0
}
