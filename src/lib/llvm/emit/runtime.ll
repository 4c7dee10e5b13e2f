; The routines that emitted programs call, one a paragraph, each above those that it uses.
; They need only the parts of libc and libm that are the same on Linux and macOS.

; An optional sign, then decimal digits that fit 64 bits; `strtoll` would skip spaces and clamp.
; Failing that, a float such as 1e6 that is whole and below 2^53.
define internal i64 @rt.parse.int(ptr %text, ptr %complaint) {
entry:
  %sign = load i8, ptr %text, align 1
  %is.negative = icmp eq i8 %sign, 45
  %is.positive = icmp eq i8 %sign, 43
  %has.sign = or i1 %is.negative, %is.positive
  %skip = zext i1 %has.sign to i64
  %first = getelementptr i8, ptr %text, i64 %skip
  %limit = select i1 %is.negative, i64 -9223372036854775808, i64 9223372036854775807
  br label %digit
digit:
  %at = phi ptr [ %first, %entry ], [ %next, %advance ]
  %so.far = phi i64 [ 0, %entry ], [ %magnitude, %advance ]
  %byte = load i8, ptr %at, align 1
  %code = zext i8 %byte to i64
  %value = sub i64 %code, 48
  %is.digit = icmp ult i64 %value, 10
  %has.room = icmp ule i64 %so.far, 922337203685477580
  %tens = mul i64 %so.far, 10
  %magnitude = add i64 %tens, %value
  %is.within = icmp ule i64 %magnitude, %limit
  %fits = and i1 %has.room, %is.within
  %is.valid = and i1 %is.digit, %fits
  br i1 %is.valid, label %advance, label %as.float
advance:
  %next = getelementptr i8, ptr %at, i64 1
  %following = load i8, ptr %next, align 1
  %is.end = icmp eq i8 %following, 0
  br i1 %is.end, label %done, label %digit
done:
  %negated = sub i64 0, %magnitude
  %result = select i1 %is.negative, i64 %negated, i64 %magnitude
  ret i64 %result
as.float:
  %number = call double @rt.parse.float(ptr %text, ptr %complaint)
  %whole = call i64 @llvm.fptosi.sat.i64.f64(double %number)
  %back = sitofp i64 %whole to double
  %is.whole = fcmp oeq double %back, %number
  %is.above = icmp sgt i64 %whole, -9007199254740992
  %is.below = icmp slt i64 %whole, 9007199254740992
  %is.modest = and i1 %is.above, %is.below
  %is.exact = and i1 %is.whole, %is.modest
  br i1 %is.exact, label %exact, label %invalid
exact:
  ret i64 %whole
invalid:
  call void @rt.fail(ptr %complaint)
  unreachable
}

define internal i1 @rt.parse.bool(ptr %text, ptr %complaint) {
entry:
  %from.true = call i32 @strcmp(ptr %text, ptr @rt.true)
  %from.false = call i32 @strcmp(ptr %text, ptr @rt.false)
  %is.true = icmp eq i32 %from.true, 0
  %is.false = icmp eq i32 %from.false, 0
  %is.valid = or i1 %is.true, %is.false
  br i1 %is.valid, label %done, label %invalid
done:
  ret i1 %is.true
invalid:
  call void @rt.fail(ptr %complaint)
  unreachable
}

; What `strtod` takes whole, except leading space, hexadecimal and NaN.
define internal double @rt.parse.float(ptr %text, ptr %complaint) {
entry:
  %end.slot = alloca ptr, align 8
  %result = call double @strtod(ptr %text, ptr %end.slot)
  %end = load ptr, ptr %end.slot, align 8
  %left.over = load i8, ptr %end, align 1
  %is.whole = icmp eq i8 %left.over, 0
  %first = load i8, ptr %text, align 1
  %starts.well = icmp ugt i8 %first, 32
  %lower.x = call ptr @strchr(ptr %text, i32 120)
  %upper.x = call ptr @strchr(ptr %text, i32 88)
  %no.lower.x = icmp eq ptr %lower.x, null
  %no.upper.x = icmp eq ptr %upper.x, null
  %is.decimal = and i1 %no.lower.x, %no.upper.x
  %is.number = fcmp ord double %result, 0.0
  %is.tidy = and i1 %is.whole, %starts.well
  %is.plain = and i1 %is.decimal, %is.number
  %is.valid = and i1 %is.tidy, %is.plain
  br i1 %is.valid, label %done, label %invalid
done:
  ret double %result
invalid:
  call void @rt.fail(ptr %complaint)
  unreachable
}

; One character in UTF-8: decode as many bytes as there are, then see whether encoding gives them back.
define internal i32 @rt.parse.char(ptr %text, ptr %complaint) {
entry:
  %encoded = alloca [5 x i8], align 1
  %length = call i64 @strlen(ptr %text)
  %continuations = sub i64 %length, 1
  %could.fit = icmp ult i64 %continuations, 4
  br i1 %could.fit, label %lead, label %invalid
lead:
  %is.ascii = icmp eq i64 %length, 1
  %wide.mask = lshr i64 127, %length
  %mask = select i1 %is.ascii, i64 127, i64 %wide.mask
  br label %decode
decode:
  %index = phi i64 [ 0, %lead ], [ %next, %decode ]
  %payload = phi i64 [ %mask, %lead ], [ 63, %decode ]
  %so.far = phi i64 [ 0, %lead ], [ %code, %decode ]
  %at = getelementptr i8, ptr %text, i64 %index
  %byte = load i8, ptr %at, align 1
  %wide = zext i8 %byte to i64
  %bits = and i64 %wide, %payload
  %shifted = shl i64 %so.far, 6
  %code = or i64 %shifted, %bits
  %next = add i64 %index, 1
  %has.more = icmp ult i64 %next, %length
  br i1 %has.more, label %decode, label %check
check:
  %result = trunc i64 %code to i32
  %size = call i64 @rt.encode(i32 %result, ptr %encoded)
  %end = getelementptr i8, ptr %encoded, i64 %size
  store i8 0, ptr %end, align 1
  %difference = call i32 @strcmp(ptr %text, ptr %encoded)
  %is.same = icmp eq i32 %difference, 0
  %is.in.range = icmp ule i64 %code, 1114111
  %past.surrogates = sub i64 %code, 55296
  %is.no.surrogate = icmp uge i64 %past.surrogates, 2048
  %is.char = and i1 %is.in.range, %is.no.surrogate
  %is.valid = and i1 %is.same, %is.char
  br i1 %is.valid, label %done, label %invalid
done:
  ret i32 %result
invalid:
  call void @rt.fail(ptr %complaint)
  unreachable
}

define internal void @rt.write.int(i64 %value) {
entry:
  %written = call i32 (ptr, ...) @printf(ptr @rt.format.int, i64 %value)
  ret void
}
@rt.format.int = private unnamed_addr constant [5 x i8] c"%lld\00"

define internal void @rt.write.bool(i1 %value) {
entry:
  %word = select i1 %value, ptr @rt.true, ptr @rt.false
  %written = call i32 (ptr, ...) @printf(ptr @rt.format.string, ptr %word)
  ret void
}

; Seventeen decimals, in exponent form when the magnitude is ten or more powers of ten away from 1.
define internal void @rt.write.float(double %value) {
entry:
  %buffer = alloca [32 x i8], align 1
  %is.negative = fcmp olt double %value, 0.0
  %negated = fneg double %value
  %magnitude = select i1 %is.negative, double %negated, double %value
  %is.finite = fcmp olt double %magnitude, 0x7FF0000000000000
  br i1 %is.finite, label %finite, label %special
special:
  %is.nan = fcmp uno double %value, 0.0
  %infinity = select i1 %is.negative, ptr @rt.minus.infinity, ptr @rt.infinity
  %word = select i1 %is.nan, ptr @rt.nan, ptr %infinity
  %word.size = call i32 (ptr, ...) @printf(ptr @rt.format.string, ptr %word)
  ret void
finite:
  %is.zero = fcmp oeq double %value, 0.0
  br i1 %is.zero, label %fixed, label %nonzero
nonzero:
  %power = call double @log10(double %magnitude)
  %is.large = fcmp oge double %power, 10.0
  %is.small = fcmp ole double %power, -10.0
  %is.extreme = or i1 %is.large, %is.small
  br i1 %is.extreme, label %exponent, label %fixed
fixed:
  %fixed.size = call i32 (ptr, ...) @printf(ptr @rt.format.fixed, double %value)
  ret void
exponent:
  ; C pads the exponent to two digits, which shows where the logarithm of 9.99...e+9 rounds up to 10.
  %padded.size = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %buffer, i64 32, ptr @rt.format.exponent, double %value)
  %e = call ptr @strchr(ptr %buffer, i32 101)
  %tens = getelementptr i8, ptr %e, i64 2
  %tens.digit = load i8, ptr %tens, align 1
  %is.padded = icmp eq i8 %tens.digit, 48
  br i1 %is.padded, label %unpad, label %write
unpad:
  %units = getelementptr i8, ptr %e, i64 3
  %units.digit = load i8, ptr %units, align 1
  store i8 %units.digit, ptr %tens, align 1
  store i8 0, ptr %units, align 1
  br label %write
write:
  %size = call i32 (ptr, ...) @printf(ptr @rt.format.string, ptr %buffer)
  ret void
}
@rt.format.fixed = private unnamed_addr constant [6 x i8] c"%.17f\00"
@rt.format.exponent = private unnamed_addr constant [6 x i8] c"%.17e\00"
@rt.nan = private unnamed_addr constant [4 x i8] c"NaN\00"
@rt.infinity = private unnamed_addr constant [9 x i8] c"Infinity\00"
@rt.minus.infinity = private unnamed_addr constant [10 x i8] c"-Infinity\00"

; Byte by byte, since the character may be NUL.
define internal void @rt.write.char(i32 %value) {
entry:
  %encoded = alloca [4 x i8], align 1
  %size = call i64 @rt.encode(i32 %value, ptr %encoded)
  br label %write
write:
  %index = phi i64 [ 0, %entry ], [ %next, %write ]
  %at = getelementptr i8, ptr %encoded, i64 %index
  %byte = load i8, ptr %at, align 1
  %wide = zext i8 %byte to i32
  %written = call i32 @putchar(i32 %wide)
  %next = add i64 %index, 1
  %has.more = icmp ult i64 %next, %size
  br i1 %has.more, label %write, label %done
done:
  ret void
}

define internal void @rt.write.ptr(ptr %value) {
entry:
  %address = ptrtoint ptr %value to i64
  %written = call i32 (ptr, ...) @printf(ptr @rt.format.ptr, i64 %address)
  ret void
}
@rt.format.ptr = private unnamed_addr constant [7 x i8] c"0x%llx\00"

; Writes a code point's UTF-8 bytes, from the last to the first, and returns how many there are.
define internal i64 @rt.encode(i32 %code, ptr %bytes) {
entry:
  %needs.two = icmp uge i32 %code, 128
  %needs.three = icmp uge i32 %code, 2048
  %needs.four = icmp uge i32 %code, 65536
  %up.to.two = select i1 %needs.two, i32 2, i32 1
  %up.to.three = select i1 %needs.three, i32 3, i32 %up.to.two
  %count = select i1 %needs.four, i32 4, i32 %up.to.three
  %size = zext i32 %count to i64
  br label %test
test:
  %left = phi i64 [ %size, %entry ], [ %index, %continuation ]
  %rest = phi i32 [ %code, %entry ], [ %higher, %continuation ]
  %index = sub i64 %left, 1
  %is.lead = icmp eq i64 %index, 0
  br i1 %is.lead, label %lead, label %continuation
continuation:
  %bits = and i32 %rest, 63
  %marked = or i32 %bits, 128
  %byte = trunc i32 %marked to i8
  %at = getelementptr i8, ptr %bytes, i64 %index
  store i8 %byte, ptr %at, align 1
  %higher = lshr i32 %rest, 6
  br label %test
lead:
  ; The first of several bytes starts with a one bit for each.
  %ones = lshr i32 65280, %count
  %mark = select i1 %needs.two, i32 %ones, i32 0
  %lead.marked = or i32 %rest, %mark
  %lead.byte = trunc i32 %lead.marked to i8
  store i8 %lead.byte, ptr %bytes, align 1
  ret i64 %size
}

define void @rt.putbyte(i64 %value) noinline {
entry:
  %low = and i64 %value, 255
  %byte = trunc i64 %low to i32
  %written = call i32 @putchar(i32 %byte)
  ret void
}

define void @rt.exit(i64 %value) noinline {
entry:
  %low = and i64 %value, 255
  %status = trunc i64 %low to i32
  call void @exit(i32 %status)
  unreachable
}

; No cells give the null pointer, which need not be freed.
define ptr @rt.alloc(i64 %count, i64 %width) noinline {
entry:
  %is.empty = icmp eq i64 %count, 0
  br i1 %is.empty, label %empty, label %check.sign
empty:
  ret ptr null
check.sign:
  %is.negative = icmp slt i64 %count, 0
  br i1 %is.negative, label %negative, label %check.size
negative:
  call void @rt.fail(ptr @rt.negative.size)
  unreachable
check.size:
  ; No address space holds 2^48 cells, and below that the size in bytes cannot overflow.
  %is.absurd = icmp sge i64 %count, 281474976710656
  br i1 %is.absurd, label %exhausted, label %allocate
allocate:
  %size = mul i64 %count, %width
  %region = call ptr @malloc(i64 %size)
  %is.refused = icmp eq ptr %region, null
  br i1 %is.refused, label %exhausted, label %done
exhausted:
  call void @rt.fail(ptr @rt.out.of.memory)
  unreachable
done:
  %before = load i64, ptr @rt.regions, align 8
  %after = add i64 %before, 1
  store i64 %after, ptr @rt.regions, align 8
  ret ptr %region
}
@rt.negative.size = private unnamed_addr constant [32 x i8] c"cannot allocate a negative size\00"
@rt.out.of.memory = private unnamed_addr constant [14 x i8] c"out of memory\00"

define void @rt.free(ptr %region) noinline {
entry:
  %is.null = icmp eq ptr %region, null
  br i1 %is.null, label %done, label %release
release:
  call void @free(ptr %region)
  %before = load i64, ptr @rt.regions, align 8
  %after = sub i64 %before, 1
  store i64 %after, ptr @rt.regions, align 8
  br label %done
done:
  ret void
}

define internal void @rt.check.leaks() {
entry:
  %regions = load i64, ptr @rt.regions, align 8
  %is.clean = icmp eq i64 %regions, 0
  br i1 %is.clean, label %done, label %leaked
done:
  ret void
leaked:
  call void @rt.fail(ptr @rt.leaked)
  unreachable
}
@rt.leaked = private unnamed_addr constant [44 x i8] c"the program ended with memory not yet freed\00"

define void @rt.fail(ptr %message) cold noinline noreturn {
entry:
  %flushed = call i32 @fflush(ptr null)
  %written = call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @rt.format.error, ptr %message)
  call void @exit(i32 2)
  unreachable
}
@rt.format.error = private unnamed_addr constant [11 x i8] c"error: %s\0A\00"

; How many regions are allocated and not yet freed.
@rt.regions = internal global i64 0, align 8

@rt.format.string = private unnamed_addr constant [3 x i8] c"%s\00"

@rt.true = private unnamed_addr constant [5 x i8] c"true\00"

@rt.false = private unnamed_addr constant [6 x i8] c"false\00"

declare i32 @printf(ptr, ...)

declare i32 @snprintf(ptr, i64, ptr, ...)

declare i32 @dprintf(i32, ptr, ...)

declare i32 @putchar(i32)

declare i32 @fflush(ptr)

declare double @strtod(ptr, ptr)

declare i32 @strcmp(ptr, ptr)

declare i64 @strlen(ptr)

declare ptr @strchr(ptr, i32)

declare ptr @malloc(i64)

declare void @free(ptr)

declare void @exit(i32)

declare double @log10(double)

declare double @llvm.sqrt.f64(double)

declare i64 @llvm.abs.i64(i64, i1)

declare i64 @llvm.smin.i64(i64, i64)

declare i64 @llvm.smax.i64(i64, i64)

declare i64 @llvm.fptosi.sat.i64.f64(double)
