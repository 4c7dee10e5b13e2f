; One use of each part of the language, in a form that LLVM 19 runs too.
source_filename = "language.c"
target datalayout = "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128"

%outer = type { i8, %inner, [2 x i16] }
%inner = type { i8, i64 }
%packed = type <{ i8, i32 }>
%unused = type { <4 x i32>, x86_fp80, i128 }
%hidden = type opaque
$"in a comdat" = comdat any

@line = private unnamed_addr constant [11 x i8] c"%s = %lld\0A\00", align 1
@0 = private constant [5 x i8] c"swap\00"
@"5" = private constant [7 x i8] c"layout\00"
@"quo\22ted \\" = internal constant [8 x i8] c"by\22\\val\00", section ".rodata.x"
@switch = constant [7 x i8] c"switch\00"
@pairs = constant [6 x i8] c"pairs\00"
@tables = constant [7 x i8] c"tables\00"
@stack = constant [6 x i8] c"stack\00"
@nested = dso_local global %outer { i8 1, %inner { i8 2, i64 -3 }, [2 x i16] [i16 4, i16 5] }, align 8
@tight = global %packed <{ i8 6, i32 7 }>
@last = global ptr getelementptr inbounds (%outer, ptr @nested, i64 0, i32 2, i64 1)
@callbacks = constant [2 x ptr] [ptr null, ptr @"in a comdat"]
@relative = private unnamed_addr constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @word to i64), i64 ptrtoint (ptr @relative to i64)) to i32)], align 4
@word = private unnamed_addr constant [9 x i8] c"relative\00"
@elsewhere = external global %hidden

declare i32 @printf(ptr nocapture noundef readonly, ...) local_unnamed_addr #0
declare x86_fp80 @unused(<2 x double>, i128)
declare { i8, i1 } @llvm.sadd.with.overflow.i8(i8, i8)
declare ptr @llvm.load.relative.i32(ptr, i32)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare void @llvm.assume(i1 noundef)
declare void @llvm.experimental.noalias.scope.decl(metadata)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)

define internal fastcc void @show(ptr %name, i64) noinline nounwind "key"="value" {
  tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @line, ptr %name, i64 %0) #0
  ret void
}

define linkonce_odr noundef range(i64 0, 100) i64 @"in a comdat"(i64 %x) memory(none) comdat align 16 {
  %"twice x" = shl nuw nsw i64 %x, 1
  ret i64 %"twice x"
}

define void @rotate() {
entry:
  br label %loop
loop:
  %a = phi i64 [ 1, %entry ], [ %b, %loop ]
  %b = phi i64 [ 2, %entry ], [ %c, %loop ]
  %c = phi i64 [ 3, %entry ], [ %a, %loop ]
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call fastcc void @show(ptr @0, i64 %a)
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, 5
  br i1 %again, label %loop, label %done, !llvm.loop !2
done:
  call fastcc void @show(ptr @0, i64 %c)
  ret void
dead:
  %self = add i64 %self, %a
  br label %dead
}

define void @layout() {
  %size = ptrtoint ptr getelementptr (%outer, ptr null, i32 1) to i64
  call fastcc void @show(ptr @"5", i64 %size)
  %field = getelementptr inbounds %outer, ptr @nested, i32 0, i32 1, i32 1
  %wide = load i64, ptr %field, align 8, !noundef !{}
  call fastcc void @show(ptr @"5", i64 %wide)
  %end = load ptr, ptr @last
  %minus = sub i8 0, 1
  %before = getelementptr i16, ptr %end, i8 %minus
  %short = load volatile i16, ptr %before
  %long = zext nneg i16 %short to i64
  call fastcc void @show(ptr @"5", i64 %long)
  %odd = load i24, ptr getelementptr (%packed, ptr @tight, i32 0, i32 1), align 1
  %odd.long = sext i24 %odd to i64
  call fastcc void @show(ptr @"5", i64 %odd.long)
  ret void
}

define void @overwrite(ptr noalias sret(i64) %result, ptr byval(%inner) align 8 %copy) {
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %field = getelementptr %inner, ptr %copy, i32 0, i32 1
  %old = load i64, ptr %field
  store i64 0, ptr %field
  store i64 %old, ptr %result
  ret void
}

define void @by_value() {
  %pair = alloca %inner, align 8
  %result = alloca i64
  call void @llvm.lifetime.start.p0(i64 16, ptr %pair)
  store %inner { i8 1, i64 42 }, ptr %pair
  call void @overwrite(ptr sret(i64) %result, ptr byval(%inner) align 8 %pair)
  %whole = load %inner, ptr %pair
  call void @llvm.lifetime.end.p0(i64 16, ptr %pair)
  %kept = extractvalue %inner %whole, 1
  %given = load i64, ptr %result
  %sum = add i64 %kept, %given
  call fastcc void @show(ptr @"quo\22ted \\", i64 %sum)
  ret void
}

define void @choose(i8 signext %0) {
  switch i8 %0, label %2 [
    i8 -1, label %3
    i8 7, label %3
    i8 2, label %2
  ]
2:
  br label %3
3:
  %4 = phi i64 [ 10, %1 ], [ 20, %2 ], [ 10, %1 ]
  call fastcc void @show(ptr @switch, i64 %4)
  ret void
}

define { i64, [2 x i8] } @pair(i8 %x) {
  %sum = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %x, i8 100)
  %low = extractvalue { i8, i1 } %sum, 0
  %over = extractvalue { i8, i1 } %sum, 1
  %half = insertvalue { i64, [2 x i8] } { i64 9, [2 x i8] poison }, i8 %low, 1, 1
  %chosen = select i1 %over, { i64, [2 x i8] } %half, { i64, [2 x i8] } zeroinitializer
  ret { i64, [2 x i8] } %chosen
}

define void @show_pair(i8 %x) {
  %pair = call { i64, [2 x i8] } @pair(i8 %x)
  %bytes = extractvalue { i64, [2 x i8] } %pair, 1
  %byte = extractvalue [2 x i8] %bytes, 1
  %long = sext i8 %byte to i64
  call fastcc void @show(ptr @pairs, i64 %long)
  ret void
}

define void @use_tables() {
  %callback = load ptr, ptr getelementptr (i8, ptr @callbacks, i64 8)
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %callback) ]
  %twice = call i64 %callback(i64 21)
  call fastcc void @show(ptr @tables, i64 %twice)
  %name = call ptr @llvm.load.relative.i32(ptr @relative, i32 0)
  call fastcc void @show(ptr %name, i64 0)
  ret void
}

define void @use_stack(i32 %count) {
  %saved = call ptr @llvm.stacksave.p0()
  %bytes = alloca i8, i32 %count, align 8
  call void @llvm.memset.p0.i32(ptr %bytes, i8 0, i32 %count, i1 false)
  store i16 513, ptr %bytes
  %second = getelementptr i8, ptr %bytes, i32 1
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %bytes, i64 2, i1 false)
  %all = load i64, ptr %bytes
  call void @llvm.stackrestore.p0(ptr %saved)
  call fastcc void @show(ptr @stack, i64 %all)
  ret void
}

define dso_local i32 @main() {
  call void @rotate()
  call void @layout()
  call void @by_value()
  call void @choose(i8 255)
  call void @choose(i8 2)
  call void @choose(i8 3)
  call void @show_pair(i8 28)
  call void @show_pair(i8 27)
  call void @use_tables()
  call void @use_stack(i32 8)
  ret i32 0
}

attributes #0 = { nofree nounwind "target-features"="" }

!llvm.ident = !{!1}
!1 = !{!"a ) string; with } brackets"}
!2 = distinct !{!2}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}
