; The part of the C library that the executor and the lifter share. tables.rs adds to it.
; A name with a dot is a helper, or the target of a row in spellings.rs.

@stdout = external global ptr
@stderr = external global ptr
declare void @__assert_fail(ptr, ptr, i32, ptr)
declare void @abort()
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @strtol(ptr, ptr, i32)
declare i64 @strspn(ptr, ptr)
declare i64 @strcspn(ptr, ptr)
declare i32 @rand()
declare i32 @fputs(ptr, ptr)
declare i32 @fputc(i32, ptr)
declare double @pow(double, double)
declare double @sin(double)
declare double @cos(double)
declare void @llvm.memcpy(ptr, ptr, i64, i1)
declare void @llvm.memset(ptr, i8, i64, i1)
declare i64 @llvm.umin.i64(i64, i64)
declare i64 @llvm.smin.i64(i64, i64)
declare i64 @llvm.smax.i64(i64, i64)
declare i128 @llvm.abs.i128(i128, i1)
declare i128 @llvm.ctlz.i128(i128, i1)
declare double @llvm.fabs.f64(double)
declare double @llvm.trunc.f64(double)
declare double @llvm.round.f64(double)
declare double @llvm.rint.f64(double)
declare double @llvm.copysign.f64(double, double)

; ---- Division of wide integers

; Long division in binary, from the first place where the divisor can fit.
define i128 @i128.udiv(i128 %dividend, i128 %divisor) {
start:
  %both = or i128 %dividend, %divisor
  %is.narrow = icmp ult i128 %both, 18446744073709551616
  %is.zero = icmp eq i128 %divisor, 0
  %is.direct = or i1 %is.narrow, %is.zero
  br i1 %is.direct, label %direct, label %align
direct:
  %top = trunc i128 %dividend to i64
  %bottom = trunc i128 %divisor to i64
  %narrow = udiv i64 %top, %bottom
  %widened = zext i64 %narrow to i128
  ret i128 %widened
align:
  %lead = call i128 @llvm.ctlz.i128(i128 %both, i1 false)
  %room = call i128 @llvm.ctlz.i128(i128 %divisor, i1 false)
  %places = sub i128 %room, %lead
  %raised = shl i128 %divisor, %places
  %count = trunc i128 %places to i64
  br label %step
step:
  %rest = phi i128 [ %dividend, %align ], [ %next.rest, %step ]
  %part = phi i128 [ %raised, %align ], [ %next.part, %step ]
  %quotient = phi i128 [ 0, %align ], [ %next.quotient, %step ]
  %left = phi i64 [ %count, %align ], [ %next.left, %step ]
  %fits = icmp uge i128 %rest, %part
  %less = sub i128 %rest, %part
  %next.rest = select i1 %fits, i128 %less, i128 %rest
  %bit = zext i1 %fits to i128
  %doubled = shl i128 %quotient, 1
  %next.quotient = or i128 %doubled, %bit
  %next.part = lshr i128 %part, 1
  %next.left = sub i64 %left, 1
  %more = icmp sge i64 %next.left, 0
  br i1 %more, label %step, label %done
done:
  ret i128 %next.quotient
}

define i128 @i128.sdiv(i128 %dividend, i128 %divisor) {
  %top = call i128 @llvm.abs.i128(i128 %dividend, i1 false)
  %bottom = call i128 @llvm.abs.i128(i128 %divisor, i1 false)
  %size = call i128 @i128.udiv(i128 %top, i128 %bottom)
  %signs = xor i128 %dividend, %divisor
  %is.negative = icmp slt i128 %signs, 0
  %negated = sub i128 0, %size
  %quotient = select i1 %is.negative, i128 %negated, i128 %size
  ret i128 %quotient
}

; ---- What the optimiser makes of loops, and of other calls

; Fills `length` bytes with copies of a pattern. Each step doubles what has been filled.
define void @memory.repeat(ptr %start, ptr %pattern, i64 %size, i64 %length) {
first:
  %once = call i64 @llvm.umin.i64(i64 %size, i64 %length)
  call void @llvm.memcpy(ptr %start, ptr %pattern, i64 %once, i1 false)
  br label %double
double:
  %filled = phi i64 [ %once, %first ], [ %next, %double ]
  %missing = sub i64 %length, %filled
  %count = call i64 @llvm.umin.i64(i64 %filled, i64 %missing)
  %end = getelementptr i8, ptr %start, i64 %filled
  call void @llvm.memcpy(ptr %end, ptr %start, i64 %count, i1 false)
  %next = add i64 %filled, %count
  %more = icmp ult i64 %next, %length
  br i1 %more, label %double, label %done
done:
  ret void
}

define void @memset_pattern16(ptr %start, ptr %pattern, i64 %length) {
  call void @memory.repeat(ptr %start, ptr %pattern, i64 16, i64 %length)
  ret void
}

define void @bzero(ptr %start, i64 %length) {
  call void @llvm.memset(ptr %start, i8 0, i64 %length, i1 false)
  ret void
}

define ptr @mempcpy(ptr %to, ptr %from, i64 %length) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 %length, i1 false)
  %end = getelementptr i8, ptr %to, i64 %length
  ret ptr %end
}

define ptr @memrchr(ptr %start, i32 %wanted, i64 %length) {
first:
  %byte = trunc i32 %wanted to i8
  br label %test
test:
  %left = phi i64 [ %length, %first ], [ %index, %look ]
  %is.over = icmp eq i64 %left, 0
  br i1 %is.over, label %absent, label %look
look:
  %index = sub i64 %left, 1
  %place = getelementptr i8, ptr %start, i64 %index
  %there = load i8, ptr %place
  %is.found = icmp eq i8 %there, %byte
  br i1 %is.found, label %found, label %test
found:
  ret ptr %place
absent:
  ret ptr null
}

define i64 @wcslen(ptr %text) {
first:
  br label %look
look:
  %length = phi i64 [ 0, %first ], [ %next, %look ]
  %place = getelementptr i32, ptr %text, i64 %length
  %letter = load i32, ptr %place
  %next = add i64 %length, 1
  %is.end = icmp eq i32 %letter, 0
  br i1 %is.end, label %done, label %look
done:
  ret i64 %length
}

; ---- stdlib.h

; glibc's `rand` and `random` are one generator.
define i64 @random() {
  %drawn = call i32 @rand()
  %number = zext i32 %drawn to i64
  ret i64 %number
}

; Every target returns the two fields in one register.
define i64 @div(i32 %dividend, i32 %divisor) {
  %quotient = sdiv i32 %dividend, %divisor
  %remainder = srem i32 %dividend, %divisor
  %half = insertelement <2 x i32> poison, i32 %quotient, i32 0
  %both = insertelement <2 x i32> %half, i32 %remainder, i32 1
  %packed = bitcast <2 x i32> %both to i64
  ret i64 %packed
}

; A stable merge sort, as glibc's is.
define void @qsort(ptr %base, i64 %count, i64 %size, ptr %compare) {
  %bytes = mul i64 %count, %size
  %scratch = call ptr @malloc(i64 %bytes)
  call void @sort.range(ptr %base, i64 %count, i64 %size, ptr %compare, ptr %scratch)
  call void @free(ptr %scratch)
  ret void
}

define void @sort.range(ptr %base, i64 %count, i64 %size, ptr %compare, ptr %scratch) {
  %is.sorted = icmp ule i64 %count, 1
  br i1 %is.sorted, label %done, label %split
split:
  %left.count = lshr i64 %count, 1
  %right.count = sub i64 %count, %left.count
  %middle = mul i64 %left.count, %size
  %end = mul i64 %count, %size
  %upper = getelementptr i8, ptr %base, i64 %middle
  call void @sort.range(ptr %base, i64 %left.count, i64 %size, ptr %compare, ptr %scratch)
  call void @sort.range(ptr %upper, i64 %right.count, i64 %size, ptr %compare, ptr %scratch)
  br label %merge
merge:
  %left = phi i64 [ 0, %split ], [ %next.left, %merge ]
  %right = phi i64 [ %middle, %split ], [ %next.right, %merge ]
  %out = phi ptr [ %scratch, %split ], [ %next.out, %merge ]
  %first = getelementptr i8, ptr %base, i64 %left
  %second = getelementptr i8, ptr %base, i64 %right
  %order = call i32 %compare(ptr %first, ptr %second)
  %is.in.order = icmp sle i32 %order, 0
  %taken = select i1 %is.in.order, ptr %first, ptr %second
  call void @llvm.memcpy(ptr %out, ptr %taken, i64 %size, i1 false)
  %next.out = getelementptr i8, ptr %out, i64 %size
  %left.step = select i1 %is.in.order, i64 %size, i64 0
  %right.step = sub i64 %size, %left.step
  %next.left = add i64 %left, %left.step
  %next.right = add i64 %right, %right.step
  %has.left = icmp slt i64 %next.left, %middle
  %has.right = icmp slt i64 %next.right, %end
  %has.both = and i1 %has.left, %has.right
  br i1 %has.both, label %merge, label %finish
finish:
  ; What remains on the right is already in its place.
  %remaining = getelementptr i8, ptr %base, i64 %next.left
  %remaining.bytes = sub i64 %middle, %next.left
  call void @llvm.memcpy(ptr %next.out, ptr %remaining, i64 %remaining.bytes, i1 false)
  call void @llvm.memcpy(ptr %base, ptr %scratch, i64 %next.right, i1 false)
  ret void
done:
  ret void
}

define ptr @bsearch(ptr %key, ptr %base, i64 %count, i64 %size, ptr %compare) {
first:
  br label %test
test:
  %low = phi i64 [ 0, %first ], [ %next.low, %narrow ]
  %high = phi i64 [ %count, %first ], [ %next.high, %narrow ]
  %more = icmp slt i64 %low, %high
  br i1 %more, label %probe, label %absent
probe:
  %sum = add i64 %low, %high
  %middle = lshr i64 %sum, 1
  %offset = mul i64 %middle, %size
  %element = getelementptr i8, ptr %base, i64 %offset
  %order = call i32 %compare(ptr %key, ptr %element)
  %is.found = icmp eq i32 %order, 0
  br i1 %is.found, label %found, label %narrow
narrow:
  %is.before = icmp slt i32 %order, 0
  %after = add i64 %middle, 1
  %next.high = select i1 %is.before, i64 %middle, i64 %high
  %next.low = select i1 %is.before, i64 %low, i64 %after
  br label %test
found:
  ret ptr %element
absent:
  ret ptr null
}

; ---- stdio.h

@text.empty = constant i8 0

; Lifted code has no `errno` to describe.
define void @perror(ptr %text) {
  %is.null = icmp eq ptr %text, null
  %shown = select i1 %is.null, ptr @text.empty, ptr %text
  %stream = load ptr, ptr @stderr
  call i32 @fputs(ptr %shown, ptr %stream)
  call i32 @fputc(i32 10, ptr %stream)
  ret void
}

; Buffering makes no difference to what is written.
define i32 @setvbuf(ptr %stream, ptr %buffer, i32 %mode, i64 %size) {
  ret i32 0
}

define void @setbuf(ptr %stream, ptr %buffer) {
  ret void
}

; ---- ctype.h. The headers of glibc and macOS turn most calls into look-ups in tables.

%runes = type { [15 x i32], [256 x i32] }
@ctype.class.pointer = constant ptr getelementptr (i16, ptr @ctype.class.table, i64 128)
@ctype.upper.pointer = constant ptr getelementptr (i32, ptr @ctype.upper.table, i64 128)
@ctype.lower.pointer = constant ptr getelementptr (i32, ptr @ctype.lower.table, i64 128)

define ptr @__ctype_b_loc() {
  ret ptr @ctype.class.pointer
}

define ptr @__ctype_toupper_loc() {
  ret ptr @ctype.upper.pointer
}

define ptr @__ctype_tolower_loc() {
  ret ptr @ctype.lower.pointer
}

; No character beyond ASCII is in any class, so 128 stands for them all.
define i64 @ctype.index(i32 %c) {
  %code = zext i32 %c to i64
  %index = call i64 @llvm.umin.i64(i64 %code, i64 128)
  ret i64 %index
}

define i32 @ctype.classes(i32 %c) {
  %index = call i64 @ctype.index(i32 %c)
  %place = getelementptr i16, ptr getelementptr (i16, ptr @ctype.class.table, i64 128), i64 %index
  %entry = load i16, ptr %place
  %classes = zext i16 %entry to i32
  ret i32 %classes
}

define i32 @__maskrune(i32 %c, i64 %mask) {
  %index = call i64 @ctype.index(i32 %c)
  %place = getelementptr %runes, ptr @_DefaultRuneLocale, i64 0, i32 1, i64 %index
  %classes = load i32, ptr %place
  %wanted = trunc i64 %mask to i32
  %found = and i32 %classes, %wanted
  ret i32 %found
}

define i32 @isascii(i32 %c) {
  %is.ascii = icmp ult i32 %c, 128
  %result = zext i1 %is.ascii to i32
  ret i32 %result
}

; Changes the case of `c` if it is one of the 26 letters from `first`.
define i32 @ctype.flip(i32 %c, i32 %first) {
  %position = sub i32 %c, %first
  %is.letter = icmp ult i32 %position, 26
  %flipped = xor i32 %c, 32
  %result = select i1 %is.letter, i32 %flipped, i32 %c
  ret i32 %result
}

define i32 @toupper(i32 %c) {
  %upper = call i32 @ctype.flip(i32 %c, i32 97)
  ret i32 %upper
}

define i32 @tolower(i32 %c) {
  %lower = call i32 @ctype.flip(i32 %c, i32 65)
  ret i32 %lower
}

; ---- string.h and strings.h

define ptr @strtok_r(ptr %text, ptr %separators, ptr %place) {
  %is.resuming = icmp eq ptr %text, null
  br i1 %is.resuming, label %scan, label %begin
begin:
  store ptr %text, ptr %place
  br label %scan
scan:
  %rest = load ptr, ptr %place
  %skipped = call i64 @strspn(ptr %rest, ptr %separators)
  %start = getelementptr i8, ptr %rest, i64 %skipped
  %length = call i64 @strcspn(ptr %start, ptr %separators)
  %end = getelementptr i8, ptr %start, i64 %length
  %byte = load i8, ptr %end
  %has.more = icmp ne i8 %byte, 0
  %step = zext i1 %has.more to i64
  %next = getelementptr i8, ptr %end, i64 %step
  store ptr %next, ptr %place
  br i1 %has.more, label %cut, label %done
cut:
  store i8 0, ptr %end
  br label %done
done:
  %is.empty = icmp eq i64 %length, 0
  %token = select i1 %is.empty, ptr null, ptr %start
  ret ptr %token
}

@strtok.place = global ptr null

define ptr @strtok(ptr %text, ptr %separators) {
  %token = call ptr @strtok_r(ptr %text, ptr %separators, ptr @strtok.place)
  ret ptr %token
}

define i32 @strncasecmp(ptr %left, ptr %right, i64 %limit) {
first:
  br label %test
test:
  %index = phi i64 [ 0, %first ], [ %next, %look ]
  %is.over = icmp eq i64 %index, %limit
  br i1 %is.over, label %same, label %look
look:
  %a = call i32 @text.lower(ptr %left, i64 %index)
  %b = call i32 @text.lower(ptr %right, i64 %index)
  %order = sub i32 %a, %b
  %is.equal = icmp eq i32 %order, 0
  %is.letter = icmp ne i32 %a, 0
  %more = and i1 %is.equal, %is.letter
  %next = add i64 %index, 1
  br i1 %more, label %test, label %done
done:
  ret i32 %order
same:
  ret i32 0
}

define i32 @text.lower(ptr %text, i64 %index) {
  %place = getelementptr i8, ptr %text, i64 %index
  %byte = load i8, ptr %place
  %c = zext i8 %byte to i32
  %lower = call i32 @tolower(i32 %c)
  ret i32 %lower
}

define i32 @strcasecmp(ptr %left, ptr %right) {
  %order = call i32 @strncasecmp(ptr %left, ptr %right, i64 -1)
  ret i32 %order
}

; ---- assert.h and stack protectors

define void @__assert_rtn(ptr %function, ptr %file, i32 %line, ptr %condition) {
  call void @__assert_fail(ptr %condition, ptr %file, i32 %line, ptr %function)
  unreachable
}

define void @_assert(ptr %condition, ptr %file, i32 %line) {
  call void @__assert_fail(ptr %condition, ptr %file, i32 %line, ptr null)
  unreachable
}

@__stack_chk_guard = constant i64 2779096485

define void @__stack_chk_fail() {
  call void @abort()
  unreachable
}

; ---- math.h: the functions that are exact.

; The position of a number's class in the order NaN, infinite, zero, subnormal, normal, which is glibc's.
define i32 @float.class(double %x, double %least.normal) {
  %size = call double @llvm.fabs.f64(double %x)
  %is.normal = fcmp oge double %size, %least.normal
  %is.zero = fcmp oeq double %size, 0.0
  %is.infinite = fcmp oeq double %size, +inf
  %is.nan = fcmp uno double %x, %x
  %nonzero = select i1 %is.normal, i32 4, i32 3
  %finite = select i1 %is.zero, i32 2, i32 %nonzero
  %number = select i1 %is.infinite, i32 1, i32 %finite
  %class = select i1 %is.nan, i32 0, i32 %number
  ret i32 %class
}

define i32 @__fpclassify(double %x) {
  %class = call i32 @float.class(double %x, double 0x0010000000000000)
  ret i32 %class
}

define i32 @__fpclassifyf(float %x) {
  %wide = fpext float %x to double
  %class = call i32 @float.class(double %wide, double 0x3810000000000000)
  ret i32 %class
}

@darwin.classes = constant [5 x i32] [i32 1, i32 2, i32 3, i32 5, i32 4]

define i32 @darwin.class(i32 %position) {
  %place = getelementptr i32, ptr @darwin.classes, i32 %position
  %class = load i32, ptr %place
  ret i32 %class
}

define i32 @darwin.fpclassify(double %x) {
  %position = call i32 @__fpclassify(double %x)
  %class = call i32 @darwin.class(i32 %position)
  ret i32 %class
}

define i32 @darwin.fpclassifyf(float %x) {
  %position = call i32 @__fpclassifyf(float %x)
  %class = call i32 @darwin.class(i32 %position)
  ret i32 %class
}

; Two to a power from -1022 to 1023.
define double @float.power(i64 %exponent) {
  %biased = add i64 %exponent, 1023
  %bits = shl i64 %biased, 52
  %power = bitcast i64 %bits to double
  ret double %power
}

; Three factors, so that each is in range. Going down, the last is the largest step, and so the only one that rounds.
define double @ldexp(double %x, i32 %n) {
  %wide = sext i32 %n to i64
  %above = call i64 @llvm.smax.i64(i64 %wide, i64 -2400)
  %whole = call i64 @llvm.smin.i64(i64 %above, i64 2400)
  %last.above = call i64 @llvm.smax.i64(i64 %whole, i64 -1000)
  %last = call i64 @llvm.smin.i64(i64 %last.above, i64 1000)
  %rest = sub i64 %whole, %last
  %first = sdiv i64 %rest, 2
  %second = sub i64 %rest, %first
  %a = call double @float.power(i64 %first)
  %b = call double @float.power(i64 %second)
  %c = call double @float.power(i64 %last)
  %xa = fmul double %x, %a
  %xab = fmul double %xa, %b
  %xabc = fmul double %xab, %c
  ret double %xabc
}

define { double, i32 } @frexp.both(double %x) {
  %size = call double @llvm.fabs.f64(double %x)
  %is.nonzero = fcmp ogt double %size, 0.0
  %is.finite = fcmp olt double %size, +inf
  %is.usual = and i1 %is.nonzero, %is.finite
  ; A subnormal number is made normal first, by 2^64.
  %is.small = fcmp olt double %size, 1.0
  %raised = fmul double %size, 0x43F0000000000000
  %normal = select i1 %is.small, double %raised, double %size
  %bias = select i1 %is.small, i32 1086, i32 1022
  %bits = bitcast double %normal to i64
  %field = lshr i64 %bits, 52
  %biased = trunc i64 %field to i32
  %unbiased = sub i32 %biased, %bias
  %low.bits = and i64 %bits, 4503599627370495
  %fraction.bits = or i64 %low.bits, 4602678819172646912
  %fraction.size = bitcast i64 %fraction.bits to double
  %signed = call double @llvm.copysign.f64(double %fraction.size, double %x)
  %fraction = select i1 %is.usual, double %signed, double %x
  %exponent = select i1 %is.usual, i32 %unbiased, i32 0
  %half = insertvalue { double, i32 } poison, double %fraction, 0
  %both = insertvalue { double, i32 } %half, i32 %exponent, 1
  ret { double, i32 } %both
}

define double @frexp(double %x, ptr %place) {
  %both = call { double, i32 } @frexp.both(double %x)
  %exponent = extractvalue { double, i32 } %both, 1
  store i32 %exponent, ptr %place
  %fraction = extractvalue { double, i32 } %both, 0
  ret double %fraction
}

define { float, i32 } @frexpf.both(float %x) {
  %place = alloca i32
  %fraction = call float @frexpf(float %x, ptr %place)
  %exponent = load i32, ptr %place
  %half = insertvalue { float, i32 } poison, float %fraction, 0
  %both = insertvalue { float, i32 } %half, i32 %exponent, 1
  ret { float, i32 } %both
}

define double @float.fraction(double %x) {
  %whole = call double @llvm.trunc.f64(double %x)
  %is.whole = fcmp oeq double %x, %whole
  %difference = fsub double %x, %whole
  %size = select i1 %is.whole, double 0.0, double %difference
  %fraction = call double @llvm.copysign.f64(double %size, double %x)
  ret double %fraction
}

define double @fdim(double %x, double %y) {
  %is.below = fcmp ole double %x, %y
  %difference = fsub double %x, %y
  %result = select i1 %is.below, double 0.0, double %difference
  ret double %result
}

define i64 @lround(double %x) {
  %whole = call double @llvm.round.f64(double %x)
  %number = fptosi double %whole to i64
  ret i64 %number
}

define i64 @lrint(double %x) {
  %whole = call double @llvm.rint.f64(double %x)
  %number = fptosi double %whole to i64
  ret i64 %number
}

define double @float.powi(double %x, i32 %n) {
  %y = sitofp i32 %n to double
  %power = call double @pow(double %x, double %y)
  ret double %power
}

; ---- Windows

define ptr @__acrt_iob_func(i32 %descriptor) {
  %is.output = icmp eq i32 %descriptor, 1
  %variable = select i1 %is.output, ptr @stdout, ptr @stderr
  %stream = load ptr, ptr %variable
  ret ptr %stream
}

define i32 @windows.strtol(ptr %text, ptr %end, i32 %base) {
  %wide = call i64 @strtol(ptr %text, ptr %end, i32 %base)
  %above = call i64 @llvm.smax.i64(i64 %wide, i64 -2147483648)
  %within = call i64 @llvm.smin.i64(i64 %above, i64 2147483647)
  %number = trunc i64 %within to i32
  ret i32 %number
}

; A negative number wraps, unless its magnitude is out of range.
define i32 @windows.strtoul(ptr %text, ptr %end, i32 %base) {
  %wide = call i64 @strtol(ptr %text, ptr %end, i32 %base)
  %shifted = add i64 %wide, 4294967295
  %fits = icmp ule i64 %shifted, 8589934590
  %wrapped = trunc i64 %wide to i32
  %number = select i1 %fits, i32 %wrapped, i32 -1
  ret i32 %number
}

define i32 @windows.lround(double %x) {
  %wide = call i64 @lround(double %x)
  %number = trunc i64 %wide to i32
  ret i32 %number
}

define i32 @windows.lrint(double %x) {
  %wide = call i64 @lrint(double %x)
  %number = trunc i64 %wide to i32
  ret i32 %number
}

define i64 @windows.wcslen(ptr %text) {
first:
  br label %look
look:
  %length = phi i64 [ 0, %first ], [ %next, %look ]
  %place = getelementptr i16, ptr %text, i64 %length
  %letter = load i16, ptr %place
  %next = add i64 %length, 1
  %is.end = icmp eq i16 %letter, 0
  br i1 %is.end, label %done, label %look
done:
  ret i64 %length
}

@windows.seed = global i32 1

define void @windows.srand(i32 %seed) {
  store i32 %seed, ptr @windows.seed
  ret void
}

define i32 @windows.rand() {
  %seed = load i32, ptr @windows.seed
  %product = mul i32 %seed, 214013
  %next = add i32 %product, 2531011
  store i32 %next, ptr @windows.seed
  %high = lshr i32 %next, 16
  %number = and i32 %high, 32767
  ret i32 %number
}
