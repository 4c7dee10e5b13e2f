; Structs, bytes, globals that point to each other, and accesses that straddle two cells.

%Node = type { i8, i16, i32, ptr, float, double }

@last = global %Node { i8 -3, i16 -300, i32 70000, ptr null, float 0x3FB99999A0000000, double 2.5 }
@first = global %Node { i8 1, i16 2, i32 3, ptr @last, float -1.5, double 1.0e100 }
@text = global [17 x i8] c"0123456789abcdef\00"
@format = constant [18 x i8] c"%d %u %d %.9f %g\0A\00"
@hex = constant [8 x i8] c"%lx %s\0A\00"

declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

; Changes its own copy, which the caller must not see.
define void @show(ptr byval(%Node) align 8 %node) {
  %whole = load %Node, ptr %node
  %byte = extractvalue %Node %whole, 0
  %half = extractvalue %Node %whole, 1
  %word = extractvalue %Node %whole, 2
  %single = extractvalue %Node %whole, 4
  %real = extractvalue %Node %whole, 5
  %signed = sext i8 %byte to i32
  %unsigned = zext i16 %half to i32
  %tripled = fmul float %single, 3.0
  %widened = fpext float %tripled to double
  call i32 (ptr, ...) @printf(ptr @format, i32 %signed, i32 %unsigned, i32 %word, double %widened, double %real)
  store %Node zeroinitializer, ptr %node
  ret void
}

define i32 @main() {
entry:
  %head = call ptr @malloc(i64 32)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %head, ptr align 8 @first, i64 32, i1 false)
  %field = getelementptr %Node, ptr %head, i64 0, i32 1
  store i16 -2, ptr %field
  br label %walk
walk:
  %node = phi ptr [ %head, %entry ], [ %next, %walk ]
  call void @show(ptr byval(%Node) align 8 %node)
  %link = getelementptr %Node, ptr %node, i64 0, i32 3
  %next = load ptr, ptr %link
  %ended = icmp eq ptr %next, null
  br i1 %ended, label %slide, label %walk
slide:
  %offset = phi i64 [ 3, %walk ], [ %further, %slide ]
  %at = getelementptr i8, ptr @text, i64 %offset
  %bytes = load i64, ptr %at, align 1
  store i32 1145258561, ptr %at, align 1
  call void @llvm.memmove.p0.p0.i64(ptr getelementptr (i8, ptr @text, i64 1), ptr @text, i64 %offset, i1 false)
  call i32 (ptr, ...) @printf(ptr @hex, i64 %bytes, ptr @text)
  %further = add i64 %offset, 2
  %more = icmp ult i64 %further, 9
  br i1 %more, label %slide, label %done
done:
  ret i32 0
}
