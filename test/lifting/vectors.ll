; Vectors and wide integers in the places where C seldom puts them. Written to be valid for lli too.
@format = constant [6 x i8] c"%llx\0A\00"
@cells = global [4 x i64] [i64 10, i64 20, i64 30, i64 40]
@lanes = global { i8, <3 x i16>, i72 } { i8 1, <3 x i16> <i16 2, i16 3, i16 4>, i72 -2 }
declare i32 @printf(ptr, ...)
declare i64 @llvm.vector.reduce.xor.v2i64(<2 x i64>)
declare i32 @llvm.vector.reduce.smin.v4i32(<4 x i32>)
declare double @llvm.vector.reduce.fadd.v2f64(double, <2 x double>)
declare { <2 x i8>, <2 x i1> } @llvm.uadd.with.overflow.v2i8(<2 x i8>, <2 x i8>)
declare <2 x double> @llvm.exp2.v2f64(<2 x double>)
declare i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1>, i1)

define void @show(i64 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %x)
  ret void
}

define void @show.wide(i128 %x) {
  %halves = bitcast i128 %x to <2 x i64>
  %low = extractelement <2 x i64> %halves, i32 0
  %high = extractelement <2 x i64> %halves, i32 1
  call void @show(i64 %high)
  call void @show(i64 %low)
  ret void
}

define { i8, <2 x i128> } @square(<2 x i128> %x) {
  %squares = mul <2 x i128> %x, %x
  %result = insertvalue { i8, <2 x i128> } zeroinitializer, <2 x i128> %squares, 1
  ret { i8, <2 x i128> } %result
}

define i32 @main(i32 %argc, ptr %argv) {
top:
  %slot = alloca i8
  br label %loop
loop:
  %v = phi <4 x i32> [ <i32 1, i32 -2, i32 3, i32 -4>, %top ], [ %next, %loop ], [ %never, %unreached ]
  %turned = shufflevector <4 x i32> %v, <4 x i32> splat (i32 9), <4 x i32> <i32 3, i32 4, i32 1, i32 0>
  %next = add <4 x i32> %turned, %v
  %least = call i32 @llvm.vector.reduce.smin.v4i32(<4 x i32> %next)
  %again = icmp sgt i32 %least, -20
  %some = icmp slt i32 %least, 5
  %both = and i1 %again, %some
  br i1 %both, label %loop, label %done
unreached:
  %never = add <4 x i32> %never, %never
  br label %loop
done:
  %all = bitcast <4 x i32> %next to i128
  call void @show.wide(i128 %all)

  %signs = icmp sgt <4 x i32> %next, splat (i32 8)
  %first = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %signs, i1 false)
  %eight = shufflevector <4 x i1> %signs, <4 x i1> <i1 true, i1 false, i1 false, i1 true>, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  store <8 x i1> %eight, ptr %slot
  %packed = load i8, ptr %slot
  %mask = zext i8 %packed to i64
  call void @show(i64 %mask)
  %changed = insertelement <4 x i32> %next, i32 %first, i32 %argc
  %chosen = select <4 x i1> %signs, <4 x i32> %changed, <4 x i32> splat (i32 77)
  %thirds = bitcast <4 x i32> %chosen to <2 x i64>
  %folded = call i64 @llvm.vector.reduce.xor.v2i64(<2 x i64> %thirds)
  call void @show(i64 %folded)

  %places = getelementptr i64, ptr @cells, <2 x i32> <i32 3, i32 1>
  %place = extractelement <2 x ptr> %places, i32 %argc
  %cell = load i64, ptr %place
  call void @show(i64 %cell)
  %last = extractelement <2 x ptr> getelementptr (i64, ptr @cells, <2 x i64> <i64 3, i64 2>), i32 0
  %last.cell = load i64, ptr %last
  call void @show(i64 %last.cell)

  %record = load { i8, <3 x i16>, i72 }, ptr @lanes
  %shorts = extractvalue { i8, <3 x i16>, i72 } %record, 1
  %joined = bitcast <3 x i16> %shorts to <2 x i24>
  %upper = extractelement <2 x i24> %joined, i32 1
  %upper.wide = zext i24 %upper to i64
  call void @show(i64 %upper.wide)
  %odd = extractvalue { i8, <3 x i16>, i72 } %record, 2
  %operand = zext i72 %odd to i128
  %operands = insertelement <2 x i128> splat (i128 3), i128 %operand, i32 1
  %result = call { i8, <2 x i128> } @square(<2 x i128> %operands)
  %squares = extractvalue { i8, <2 x i128> } %result, 1
  %square = extractelement <2 x i128> %squares, i32 %argc
  call void @show.wide(i128 %square)
  %quotient = sdiv i128 %square, 1000000007
  call void @show.wide(i128 %quotient)
  %fraction = lshr i128 %square, 70
  call void @show.wide(i128 %fraction)

  %sums = call { <2 x i8>, <2 x i1> } @llvm.uadd.with.overflow.v2i8(<2 x i8> <i8 1, i8 200>, <2 x i8> splat (i8 100))
  %carries = extractvalue { <2 x i8>, <2 x i1> } %sums, 1
  %carry.bits = bitcast <2 x i1> %carries to i2
  %carry = zext i2 %carry.bits to i64
  call void @show(i64 %carry)
  %powers = call <2 x double> @llvm.exp2.v2f64(<2 x double> <double 3.0, double 5.0>)
  %total = call double @llvm.vector.reduce.fadd.v2f64(double 1.0, <2 x double> %powers)
  %whole = fptoui double %total to i64
  call void @show(i64 %whole)

  switch i128 %operand, label %wrong [ i128 -2, label %wrong  i128 4722366482869645213694, label %right ]
right:
  ret i32 0
wrong:
  ret i32 1
}
