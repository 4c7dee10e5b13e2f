; The functions of math.h that cannot be exact. Each is within one unit in the last place, and nearly always the nearest.
;
; One idea serves for all: compute with a *pair* of doubles, whose unevaluated sum has about 106 bits (Dekker, "A
; floating-point technique for extending the available precision", 1971), and round once at the end. With that much to
; spare, the formulas of the textbook will do. An argument is first reduced to a small range, where one of two power
; series converges quickly. The second half of a pair is less than half a unit of the first, so rounding takes the first.
;
; A helper has a dot in its name, so that no C program can declare it.

%pair = type { double, double }

declare double @sqrt(double)
declare double @ldexp(double, i32)
declare { double, i32 } @frexp.both(double)
declare double @llvm.fabs.f64(double)
declare double @llvm.rint.f64(double)
declare double @llvm.maxnum.f64(double, double)
declare double @llvm.copysign.f64(double, double)
declare i64 @llvm.fshl.i64(i64, i64, i64)

@maths.ln2 = constant %pair { double 0.6931471805599453, double 2.3190468138462996e-17 }
@maths.ln10 = constant %pair { double 2.302585092994046, double -2.1707562233822494e-16 }
@half.pi = constant %pair { double 1.5707963267948966, double 6.123233995736766e-17 }

; ---- Pairs

define %pair @pair.of(double %x) {
  %pair = insertvalue %pair zeroinitializer, double %x, 0
  ret %pair %pair
}

; The exact sum: the rounded one, and what each operand lost in it.
define %pair @pair.sum(double %a, double %b) {
  %sum = fadd double %a, %b
  %b.kept = fsub double %sum, %a
  %a.kept = fsub double %sum, %b.kept
  %a.lost = fsub double %a, %a.kept
  %b.lost = fsub double %b, %b.kept
  %lost = fadd double %a.lost, %b.lost
  %half = insertvalue %pair poison, double %sum, 0
  %pair = insertvalue %pair %half, double %lost, 1
  ret %pair %pair
}

; What rounding took from `product`, which is a * b. Each factor is cut into two parts of 26 bits, by way of 2^27 + 1,
; so that the products of the parts are exact.
define double @product.error(double %a, double %b, double %product) {
  %a.raised = fmul double %a, 134217729.0
  %a.excess = fsub double %a.raised, %a
  %a1 = fsub double %a.raised, %a.excess
  %a2 = fsub double %a, %a1
  %b.raised = fmul double %b, 134217729.0
  %b.excess = fsub double %b.raised, %b
  %b1 = fsub double %b.raised, %b.excess
  %b2 = fsub double %b, %b1
  %a1b1 = fmul double %a1, %b1
  %a1b2 = fmul double %a1, %b2
  %a2b1 = fmul double %a2, %b1
  %a2b2 = fmul double %a2, %b2
  %first = fsub double %a1b1, %product
  %second = fadd double %first, %a1b2
  %third = fadd double %second, %a2b1
  %error = fadd double %third, %a2b2
  ret double %error
}

define %pair @pair.add(%pair %x, %pair %y) {
  %a = extractvalue %pair %x, 0
  %a.low = extractvalue %pair %x, 1
  %b = extractvalue %pair %y, 0
  %b.low = extractvalue %pair %y, 1
  %exact = call %pair @pair.sum(double %a, double %b)
  %high = extractvalue %pair %exact, 0
  %error = extractvalue %pair %exact, 1
  %lows = fadd double %a.low, %b.low
  %low = fadd double %error, %lows
  %sum = call %pair @pair.sum(double %high, double %low)
  ret %pair %sum
}

define %pair @pair.plus(%pair %x, double %b) {
  %y = insertvalue %pair zeroinitializer, double %b, 0
  %sum = call %pair @pair.add(%pair %x, %pair %y)
  ret %pair %sum
}

define %pair @pair.multiply(%pair %x, %pair %y) {
  %a = extractvalue %pair %x, 0
  %a.low = extractvalue %pair %x, 1
  %b = extractvalue %pair %y, 0
  %b.low = extractvalue %pair %y, 1
  %high = fmul double %a, %b
  %error = call double @product.error(double %a, double %b, double %high)
  %first = fmul double %a, %b.low
  %second = fmul double %a.low, %b
  %crossed = fadd double %first, %second
  %low = fadd double %error, %crossed
  %product = call %pair @pair.sum(double %high, double %low)
  ret %pair %product
}

define %pair @pair.times(%pair %x, double %b) {
  %y = insertvalue %pair zeroinitializer, double %b, 0
  %product = call %pair @pair.multiply(%pair %x, %pair %y)
  ret %pair %product
}

; x - y * factor, to the precision of one double.
define double @pair.remainder(%pair %x, %pair %y, double %factor) {
  %negated = fneg double %factor
  %covered = call %pair @pair.times(%pair %y, double %negated)
  %difference = call %pair @pair.add(%pair %x, %pair %covered)
  %rest = extractvalue %pair %difference, 0
  ret double %rest
}

; Long division, with a double for a digit.
define %pair @pair.divide(%pair %x, %pair %y) {
  %a = extractvalue %pair %x, 0
  %b = extractvalue %pair %y, 0
  %high = fdiv double %a, %b
  %rest = call double @pair.remainder(%pair %x, %pair %y, double %high)
  %low = fdiv double %rest, %b
  %quotient = call %pair @pair.sum(double %high, double %low)
  ret %pair %quotient
}

; One step of Newton's method.
define %pair @pair.root(%pair %x) {
  %a = extractvalue %pair %x, 0
  %high = call double @sqrt(double %a)
  %guess = call %pair @pair.of(double %high)
  %rest = call double @pair.remainder(%pair %x, %pair %guess, double %high)
  %slope = fadd double %high, %high
  %low = fdiv double %rest, %slope
  %root = call %pair @pair.sum(double %high, double %low)
  %is.zero = fcmp oeq double %a, 0.0
  %result = select i1 %is.zero, %pair %x, %pair %root
  ret %pair %result
}

; The square root of a^2 + b.
define %pair @pair.leg(%pair %a, double %b) {
  %square = call %pair @pair.multiply(%pair %a, %pair %a)
  %sum = call %pair @pair.plus(%pair %square, double %b)
  %root = call %pair @pair.root(%pair %sum)
  ret %pair %root
}

; One step of Horner's rule: x * z + coefficient.
define %pair @pair.horner(%pair %x, %pair %z, double %coefficient) {
  %product = call %pair @pair.multiply(%pair %x, %pair %z)
  %sum = call %pair @pair.plus(%pair %product, double %coefficient)
  ret %pair %sum
}

; Rounds, and takes the sign of `sign`.
define double @pair.signed(%pair %x, double %sign) {
  %size = extractvalue %pair %x, 0
  %result = call double @llvm.copysign.f64(double %size, double %sign)
  ret double %result
}

; A NaN passes through.
define double @maths.clamp(double %x, double %limit) {
  %size = call double @llvm.fabs.f64(double %x)
  %is.beyond = fcmp ogt double %size, %limit
  %edge = call double @llvm.copysign.f64(double %limit, double %x)
  %result = select i1 %is.beyond, double %edge, double %x
  ret double %result
}

; ---- The two series. Their later terms are so small that one double is enough for them.

; The product of the `step` whole numbers that end at n, where `step` is 1 or 2.
define double @series.divisor(double %n, double %step) {
  %is.two = fcmp oeq double %step, 2.0
  %before = fsub double %n, 1.0
  %other = select i1 %is.two, double %before, double 1.0
  %divisor = fmul double %n, %other
  ret double %divisor
}

; 1 + z/d1 (1 + z/d2 (1 + ...)), whose divisors end at `first`, first + step and so on. So their products are
; ratios of factorials, and this gives (exp(x) - 1) / x, sin(x) / x and cos(x).
define %pair @series.factorial(%pair %z, double %first, double %step) {
start:
  %small = extractvalue %pair %z, 0
  %second = fadd double %first, %step
  %last = fadd double %first, 18.0
  br label %term
term:
  %n = phi double [ %last, %start ], [ %earlier, %term ]
  %inner = phi double [ 1.0, %start ], [ %tail, %term ]
  %divisor = call double @series.divisor(double %n, double %step)
  %ratio = fdiv double %small, %divisor
  %scaled = fmul double %inner, %ratio
  %tail = fadd double %scaled, 1.0
  %earlier = fsub double %n, %step
  %more = fcmp ogt double %earlier, %second
  br i1 %more, label %term, label %head
head:
  %d1 = call double @series.divisor(double %first, double %step)
  %d2 = call double @series.divisor(double %second, double %step)
  %d1d2 = fmul double %d1, %d2
  %rest = call %pair @pair.of(double %tail)
  %middle = call %pair @pair.horner(%pair %rest, %pair %z, double %d2)
  %numerator = call %pair @pair.horner(%pair %middle, %pair %z, double %d1d2)
  %denominator = call %pair @pair.of(double %d1d2)
  %sum = call %pair @pair.divide(%pair %numerator, %pair %denominator)
  ret %pair %sum
}

; t (1 + z/3 + z^2/5 + ...) with z = sign * t^2, which is atanh(t) for the sign 1 and atan(t) for -1. |t| <= 0.2.
define %pair @series.odd(%pair %t, double %sign) {
start:
  %square = call %pair @pair.multiply(%pair %t, %pair %t)
  %z = call %pair @pair.times(%pair %square, double %sign)
  %small = extractvalue %pair %z, 0
  br label %term
term:
  ; Everything is multiplied by 15, so that the first three coefficients are whole.
  %n = phi double [ 31.0, %start ], [ %earlier, %term ]
  %inner = phi double [ 0.0, %start ], [ %tail, %term ]
  %coefficient = fdiv double 15.0, %n
  %scaled = fmul double %inner, %small
  %tail = fadd double %scaled, %coefficient
  %earlier = fsub double %n, 2.0
  %more = fcmp ogt double %earlier, 5.0
  br i1 %more, label %term, label %head
head:
  %from.seven = call %pair @pair.of(double %tail)
  %from.five = call %pair @pair.horner(%pair %from.seven, %pair %z, double 3.0)
  %from.three = call %pair @pair.horner(%pair %from.five, %pair %z, double 5.0)
  %from.one = call %pair @pair.horner(%pair %from.three, %pair %z, double 15.0)
  %ratio = call %pair @pair.divide(%pair %from.one, %pair { double 15.0, double 0.0 })
  %sum = call %pair @pair.multiply(%pair %t, %pair %ratio)
  ret %pair %sum
}

; ---- Exponentials: exp(x) = 2^k exp(x - k ln 2)

; The k for a pair. It is 0 for a NaN.
define i32 @exp.doublings(%pair %x) {
  %high = extractvalue %pair %x, 0
  %ratio = fmul double %high, 1.4426950408889634
  %nearest = call double @llvm.rint.f64(double %ratio)
  %is.number = fcmp ord double %nearest, 0.0
  %whole = select i1 %is.number, double %nearest, double 0.0
  %k = fptosi double %whole to i32
  ret i32 %k
}

; exp(x - k ln 2) - 1
define %pair @exp.growth(%pair %x, i32 %k) {
  %ln2 = load %pair, ptr @maths.ln2
  %minus.k = sub i32 0, %k
  %factor = sitofp i32 %minus.k to double
  %covered = call %pair @pair.times(%pair %ln2, double %factor)
  %rest = call %pair @pair.add(%pair %x, %pair %covered)
  %ratio = call %pair @series.factorial(%pair %rest, double 2.0, double 1.0)
  %growth = call %pair @pair.multiply(%pair %rest, %pair %ratio)
  ret %pair %growth
}

; 2^extra exp(x), for |x| below 2^20.
define double @exp.scaled(%pair %x, i32 %extra) {
  %k = call i32 @exp.doublings(%pair %x)
  %growth = call %pair @exp.growth(%pair %x, i32 %k)
  %whole = call %pair @pair.plus(%pair %growth, double 1.0)
  %fraction = extractvalue %pair %whole, 0
  %exponent = add i32 %k, %extra
  %result = call double @ldexp(double %fraction, i32 %exponent)
  ret double %result
}

; exp(x * factor). A product beyond 2000 overflows or underflows just as 2000 does.
define double @exp.product(double %x, %pair %factor) {
  %high = extractvalue %pair %factor, 0
  %size = call double @llvm.fabs.f64(double %high)
  %limit = fdiv double 2000.0, %size
  %within = call double @maths.clamp(double %x, double %limit)
  %product = call %pair @pair.times(%pair %factor, double %within)
  %result = call double @exp.scaled(%pair %product, i32 0)
  ret double %result
}

; exp(x) - 1, as 2^k growth + (2^k - 1). Beyond 100, x is taken for 100.
define %pair @exp.less.one(double %x) {
  %within = call double @maths.clamp(double %x, double 100.0)
  %exponent = call %pair @pair.of(double %within)
  %k = call i32 @exp.doublings(%pair %exponent)
  %growth = call %pair @exp.growth(%pair %exponent, i32 %k)
  %power = call double @ldexp(double 1.0, i32 %k)
  %scaled = call %pair @pair.times(%pair %growth, double %power)
  %offset = call %pair @pair.sum(double %power, double -1.0)
  %result = call %pair @pair.add(%pair %scaled, %pair %offset)
  ret %pair %result
}

define double @exp(double %x) {
  %result = call double @exp.product(double %x, %pair { double 1.0, double 0.0 })
  ret double %result
}

define double @exp2(double %x) {
  %ln2 = load %pair, ptr @maths.ln2
  %result = call double @exp.product(double %x, %pair %ln2)
  ret double %result
}

define double @exp10(double %x) {
  %ln10 = load %pair, ptr @maths.ln10
  %result = call double @exp.product(double %x, %pair %ln10)
  ret double %result
}

define double @expm1(double %x) {
  %is.large = fcmp ogt double %x, 100.0
  br i1 %is.large, label %large, label %usual
large:
  %vast = call double @exp(double %x)
  ret double %vast
usual:
  %exact = call %pair @exp.less.one(double %x)
  %result = call double @pair.signed(%pair %exact, double %x)
  ret double %result
}

; With g = exp(|x|) - 1, sinh(|x|) is (g + g / (g + 1)) / 2, and cosh(x) is (g - g / (g + 1)) / 2 + 1.
define double @maths.hyperbolic(double %x, double %sign, double %offset) {
  %size = call double @llvm.fabs.f64(double %x)
  %is.large = fcmp ogt double %size, 100.0
  br i1 %is.large, label %large, label %usual
large:
  %within = call double @maths.clamp(double %size, double 2000.0)
  %exponent = call %pair @pair.of(double %within)
  %vast = call double @exp.scaled(%pair %exponent, i32 -1)
  ret double %vast
usual:
  %growth = call %pair @exp.less.one(double %size)
  %whole = call %pair @pair.plus(%pair %growth, double 1.0)
  %decay = call %pair @pair.divide(%pair %growth, %pair %whole)
  %signed = call %pair @pair.times(%pair %decay, double %sign)
  %twice = call %pair @pair.add(%pair %growth, %pair %signed)
  %exact = call %pair @pair.horner(%pair %twice, %pair { double 0.5, double 0.0 }, double %offset)
  %result = extractvalue %pair %exact, 0
  ret double %result
}

define double @sinh(double %x) {
  %size = call double @maths.hyperbolic(double %x, double 1.0, double 0.0)
  %result = call double @llvm.copysign.f64(double %size, double %x)
  ret double %result
}

define double @cosh(double %x) {
  %result = call double @maths.hyperbolic(double %x, double -1.0, double 1.0)
  ret double %result
}

define double @tanh(double %x) {
  %twice = fadd double %x, %x
  %growth = call %pair @exp.less.one(double %twice)
  %sum = call %pair @pair.plus(%pair %growth, double 2.0)
  %exact = call %pair @pair.divide(%pair %growth, %pair %sum)
  %result = call double @pair.signed(%pair %exact, double %x)
  ret double %result
}

; ---- Logarithms: ln(2^k m) = k ln 2 + 2 atanh((m - 1) / (m + 1))

; x is positive and finite. k is chosen so that m lies within a factor of the square root of 2 from 1.
define %pair @log.pair(%pair %x) {
  %high = extractvalue %pair %x, 0
  %low = extractvalue %pair %x, 1
  %parts = call { double, i32 } @frexp.both(double %high)
  %fraction = extractvalue { double, i32 } %parts, 0
  %exponent = extractvalue { double, i32 } %parts, 1
  %is.small = fcmp olt double %fraction, 0.7071
  %correction = zext i1 %is.small to i32
  %k = sub i32 %exponent, %correction
  %minus.k = sub i32 0, %k
  %m.high = call double @ldexp(double %high, i32 %minus.k)
  %m.low = call double @ldexp(double %low, i32 %minus.k)
  %m = call %pair @pair.sum(double %m.high, double %m.low)
  %below = call %pair @pair.plus(%pair %m, double -1.0)
  %above = call %pair @pair.plus(%pair %m, double 1.0)
  %t = call %pair @pair.divide(%pair %below, %pair %above)
  %half = call %pair @series.odd(%pair %t, double 1.0)
  %of.m = call %pair @pair.add(%pair %half, %pair %half)
  %ln2 = load %pair, ptr @maths.ln2
  %factor = sitofp i32 %k to double
  %of.power = call %pair @pair.times(%pair %ln2, double %factor)
  %result = call %pair @pair.add(%pair %of.power, %pair %of.m)
  ret %pair %result
}

; ln(x) / divisor, for any x.
define double @log.over(%pair %x, %pair %divisor) {
  %high = extractvalue %pair %x, 0
  %is.positive = fcmp ogt double %high, 0.0
  %is.finite = fcmp olt double %high, +inf
  %is.usual = and i1 %is.positive, %is.finite
  br i1 %is.usual, label %usual, label %edge
edge:
  ; The root of a negative number is NaN too, and that of infinity is infinity.
  %root = call double @sqrt(double %high)
  %is.zero = fcmp oeq double %high, 0.0
  %limit = select i1 %is.zero, double -inf, double %root
  ret double %limit
usual:
  %natural = call %pair @log.pair(%pair %x)
  %exact = call %pair @pair.divide(%pair %natural, %pair %divisor)
  %result = extractvalue %pair %exact, 0
  ret double %result
}

define double @log(double %x) {
  %wide = call %pair @pair.of(double %x)
  %result = call double @log.over(%pair %wide, %pair { double 1.0, double 0.0 })
  ret double %result
}

define double @log2(double %x) {
  %wide = call %pair @pair.of(double %x)
  %ln2 = load %pair, ptr @maths.ln2
  %result = call double @log.over(%pair %wide, %pair %ln2)
  ret double %result
}

define double @log10(double %x) {
  %wide = call %pair @pair.of(double %x)
  %ln10 = load %pair, ptr @maths.ln10
  %result = call double @log.over(%pair %wide, %pair %ln10)
  ret double %result
}

; `usual`, unless x is so near zero that a function whose slope there is 1 rounds to x itself.
define double @unless.tiny(double %x, double %usual) {
  %size = call double @llvm.fabs.f64(double %x)
  %is.tiny = fcmp olt double %size, 1.0e-17
  %result = select i1 %is.tiny, double %x, double %usual
  ret double %result
}

define double @log1p(double %x) {
  %sum = call %pair @pair.sum(double 1.0, double %x)
  %usual = call double @log.over(%pair %sum, %pair { double 1.0, double 0.0 })
  %result = call double @unless.tiny(double %x, double %usual)
  ret double %result
}

; ln(x + sqrt(x^2 + offset)). Where the square could overflow, that is 2 ln(sqrt(2 x)).
define double @maths.area(double %x, double %offset) {
  %is.large = fcmp ogt double %x, 1.0e20
  br i1 %is.large, label %large, label %usual
large:
  %eighth = fmul double %x, 0.125
  %wide.eighth = call %pair @pair.of(double %eighth)
  %quarter = call %pair @pair.root(%pair %wide.eighth)
  %root = call %pair @pair.times(%pair %quarter, double 4.0)
  %finite = call double @log.over(%pair %root, %pair { double 0.5, double 0.0 })
  %is.infinite = fcmp oeq double %x, +inf
  %vast = select i1 %is.infinite, double %x, double %finite
  ret double %vast
usual:
  %wide = call %pair @pair.of(double %x)
  %leg = call %pair @pair.leg(%pair %wide, double %offset)
  %sum = call %pair @pair.plus(%pair %leg, double %x)
  %result = call double @log.over(%pair %sum, %pair { double 1.0, double 0.0 })
  ret double %result
}

define double @asinh(double %x) {
  %size = call double @llvm.fabs.f64(double %x)
  %area = call double @maths.area(double %size, double 1.0)
  %signed = call double @llvm.copysign.f64(double %area, double %x)
  %result = call double @unless.near.zero(double %x, double %signed)
  ret double %result
}

define double @acosh(double %x) {
  %is.negative = fcmp olt double %x, 0.0
  %within = select i1 %is.negative, double 0.0, double %x
  %result = call double @maths.area(double %within, double -1.0)
  ret double %result
}

; ln((1 + x) / (1 - x)) / 2
define double @atanh(double %x) {
  %negated = fneg double %x
  %above = call %pair @pair.sum(double 1.0, double %x)
  %below = call %pair @pair.sum(double 1.0, double %negated)
  %ratio = call %pair @pair.divide(%pair %above, %pair %below)
  %finite = call double @log.over(%pair %ratio, %pair { double 2.0, double 0.0 })
  %is.pole = fcmp oeq double %x, 1.0
  %usual = select i1 %is.pole, double +inf, double %finite
  %result = call double @unless.near.zero(double %x, double %usual)
  ret double %result
}

; The same as `unless.tiny`, for an odd function, whose next term is a cube.
define double @unless.near.zero(double %x, double %usual) {
  %square = fmul double %x, %x
  %is.tiny = fcmp olt double %square, 1.0e-17
  %result = select i1 %is.tiny, double %x, double %usual
  ret double %result
}

; ---- Powers and roots

define double @pow(double %x, double %y) {
  %is.zeroth = fcmp oeq double %y, 0.0
  %is.one = fcmp oeq double %x, 1.0
  %is.trivial = or i1 %is.zeroth, %is.one
  br i1 %is.trivial, label %one, label %classify
one:
  ret double 1.0
classify:
  %size = call double @llvm.fabs.f64(double %x)
  %nearest = call double @llvm.rint.f64(double %y)
  %is.whole = fcmp oeq double %y, %nearest
  %half = fmul double %y, 0.5
  %nearest.half = call double @llvm.rint.f64(double %half)
  %is.uneven = fcmp one double %half, %nearest.half
  %is.odd = and i1 %is.whole, %is.uneven
  %sign = select i1 %is.odd, double %x, double 1.0
  %is.nonzero = fcmp ogt double %size, 0.0
  %is.finite = fcmp olt double %size, +inf
  %is.usual = and i1 %is.nonzero, %is.finite
  br i1 %is.usual, label %usual, label %edge
edge:
  ; Zero and infinity give themselves or each other.
  %inverse = fdiv double 1.0, %size
  %is.rising = fcmp ogt double %y, 0.0
  %limit = select i1 %is.rising, double %size, double %inverse
  %signed.limit = call double @llvm.copysign.f64(double %limit, double %sign)
  %is.nan = fcmp uno double %x, %y
  %nan = fadd double %x, %y
  %edge.result = select i1 %is.nan, double %nan, double %signed.limit
  ret double %edge.result
usual:
  %is.positive = fcmp ogt double %x, 0.0
  %is.real = or i1 %is.positive, %is.whole
  br i1 %is.real, label %real, label %imaginary
imaginary:
  %undefined = call double @sqrt(double %x)
  ret double %undefined
real:
  %wide = call %pair @pair.of(double %size)
  %log = call %pair @log.pair(%pair %wide)
  %within = call double @maths.clamp(double %y, double 1.0e30)
  %power = call double @exp.product(double %within, %pair %log)
  %result = call double @llvm.copysign.f64(double %power, double %sign)
  ret double %result
}

define double @cbrt(double %x) {
  %size = call double @llvm.fabs.f64(double %x)
  %is.nonzero = fcmp ogt double %size, 0.0
  %is.finite = fcmp olt double %size, +inf
  %is.usual = and i1 %is.nonzero, %is.finite
  br i1 %is.usual, label %usual, label %edge
edge:
  ret double %x
usual:
  %wide = call %pair @pair.of(double %size)
  %log = call %pair @log.pair(%pair %wide)
  %third = call %pair @pair.divide(%pair %log, %pair { double 3.0, double 0.0 })
  %root = call double @exp.scaled(%pair %third, i32 0)
  %result = call double @llvm.copysign.f64(double %root, double %x)
  ret double %result
}

; The power of two that brings the larger of two numbers near 1, where its square cannot overflow.
define i32 @common.scale(double %x, double %y) {
  %a = call double @llvm.fabs.f64(double %x)
  %b = call double @llvm.fabs.f64(double %y)
  %larger = call double @llvm.maxnum.f64(double %a, double %b)
  %parts = call { double, i32 } @frexp.both(double %larger)
  %exponent = extractvalue { double, i32 } %parts, 1
  %scale = sub i32 0, %exponent
  ret i32 %scale
}

define %pair @pair.scaled(double %x, i32 %scale) {
  %scaled = call double @ldexp(double %x, i32 %scale)
  %pair = call %pair @pair.of(double %scaled)
  ret %pair %pair
}

define i1 @is.infinite(double %x) {
  %size = call double @llvm.fabs.f64(double %x)
  %is.infinite = fcmp oeq double %size, +inf
  ret i1 %is.infinite
}

define double @hypot(double %x, double %y) {
  %scale = call i32 @common.scale(double %x, double %y)
  %a = call %pair @pair.scaled(double %x, i32 %scale)
  %b = call %pair @pair.scaled(double %y, i32 %scale)
  %aa = call %pair @pair.multiply(%pair %a, %pair %a)
  %bb = call %pair @pair.multiply(%pair %b, %pair %b)
  %sum = call %pair @pair.add(%pair %aa, %pair %bb)
  %root = call %pair @pair.root(%pair %sum)
  %length = extractvalue %pair %root, 0
  %back = sub i32 0, %scale
  %finite = call double @ldexp(double %length, i32 %back)
  %x.is.infinite = call i1 @is.infinite(double %x)
  %y.is.infinite = call i1 @is.infinite(double %y)
  %is.infinite = or i1 %x.is.infinite, %y.is.infinite
  %result = select i1 %is.infinite, double +inf, double %finite
  ret double %result
}

; ---- Circular functions: x = n pi/2 + r

%reduced = type { %pair, i64 }

; The bits of 2/pi, after one word for its whole part.
@two.over.pi = constant [21 x i64] [
  i64 0, i64 11743562013128004905, i64 18169587780923219392, i64 15808362127397457985,
  i64 18325537948574664033, i64 13196794004601950944, i64 452944820249399836, i64 18311050168422213438,
  i64 16754012890938950788, i64 16833452818741296705, i64 4148332274289687028, i64 11278244420634880059,
  i64 2303758334597371919, i64 17235013589178936607, i64 7869616827067468215, i64 5712322887342352941,
  i64 8441921394348257659, i64 4397547296490951402, i64 7780917995555872008, i64 6197850593633725355,
  i64 17352294737506481693
]

; The 64 bits of 2/pi from this position.
define i128 @bits.from(i64 %position) {
  %index = lshr i64 %position, 6
  %place = getelementptr inbounds i64, ptr @two.over.pi, i64 %index
  %next = getelementptr inbounds i64, ptr %place, i64 1
  %first = load i64, ptr %place
  %second = load i64, ptr %next
  %bits = call i64 @llvm.fshl.i64(i64 %first, i64 %second, i64 %position)
  %wide = zext i64 %bits to i128
  ret i128 %wide
}

; r and n. A large x needs a thousand bits of pi, but those that would only add whole turns can be skipped (Payne and
; Hanek, "Radian reduction for trigonometric functions", 1983). No double is within 2^-62 of a quarter turn, so 126 bits
; of fraction leave enough.
define %reduced @maths.reduce(double %x) {
  %size = call double @llvm.fabs.f64(double %x)
  %is.large = fcmp ogt double %size, 0.78
  %is.finite = fcmp olt double %size, +inf
  %is.usual = and i1 %is.large, %is.finite
  br i1 %is.usual, label %multiply, label %keep
keep:
  ; This is NaN for an infinity.
  %nothing = fsub double %x, %x
  %same = fsub double %x, %nothing
  %kept = insertvalue %reduced zeroinitializer, double %same, 0, 0
  ret %reduced %kept
multiply:
  %bits = bitcast double %size to i64
  %low.bits = and i64 %bits, 4503599627370495
  %significand = or i64 %low.bits, 4503599627370496
  %m = zext i64 %significand to i128
  %field = lshr i64 %bits, 52
  %position1 = sub i64 %field, 1013
  %position2 = add i64 %position1, 64
  %position3 = add i64 %position1, 128
  %word1 = call i128 @bits.from(i64 %position1)
  %word2 = call i128 @bits.from(i64 %position2)
  %word3 = call i128 @bits.from(i64 %position3)
  %raised = shl i128 %word1, 64
  %window = or i128 %raised, %word2
  %main = mul i128 %m, %window
  %small = mul i128 %m, %word3
  %carry = lshr i128 %small, 64
  ; The quarter turns, with two whole bits.
  %forward = add i128 %main, %carry
  %backward = sub i128 0, %forward
  %is.negative = fcmp olt double %x, 0.0
  %turns = select i1 %is.negative, i128 %backward, i128 %forward
  %rounded = add i128 %turns, 42535295865117307932921825928971026432
  %quadrant = lshr i128 %rounded, 126
  %n = trunc i128 %quadrant to i64
  ; Three pieces of the signed fraction, each short enough to convert exactly.
  %fraction = shl i128 %turns, 2
  %top = ashr i128 %fraction, 86
  %middle = lshr i128 %fraction, 43
  %piece1 = trunc i128 %top to i43
  %piece2 = trunc i128 %middle to i43
  %piece3 = trunc i128 %fraction to i43
  %digit1 = sitofp i43 %piece1 to double
  %digit2 = uitofp i43 %piece2 to double
  %digit3 = uitofp i43 %piece3 to double
  %part1 = fmul double %digit1, 0x3D50000000000000
  %part2 = fmul double %digit2, 0x3AA0000000000000
  %part3 = fmul double %digit3, 0x37F0000000000000
  %most = call %pair @pair.sum(double %part1, double %part2)
  %all = call %pair @pair.plus(%pair %most, double %part3)
  %half.pi = load %pair, ptr @half.pi
  %r = call %pair @pair.multiply(%pair %all, %pair %half.pi)
  %half = insertvalue %reduced poison, %pair %r, 0
  %result = insertvalue %reduced %half, i64 %n, 1
  ret %reduced %result
}

; The sine of an angle that is `ahead` quarter turns more than a reduced one.
define %pair @maths.wave(%reduced %angle, i64 %ahead) {
  %r = extractvalue %reduced %angle, 0
  %own = extractvalue %reduced %angle, 1
  %n = add i64 %own, %ahead
  %is.cosine = trunc i64 %n to i1
  %halves = lshr i64 %n, 1
  %is.negative = trunc i64 %halves to i1
  %minus.r = call %pair @pair.times(%pair %r, double -1.0)
  %z = call %pair @pair.multiply(%pair %r, %pair %minus.r)
  %first = select i1 %is.cosine, double 2.0, double 3.0
  %series = call %pair @series.factorial(%pair %z, double %first, double 2.0)
  %of.sine = select i1 %is.negative, %pair %minus.r, %pair %r
  %of.cosine = select i1 %is.negative, %pair { double -1.0, double 0.0 }, %pair { double 1.0, double 0.0 }
  %factor = select i1 %is.cosine, %pair %of.cosine, %pair %of.sine
  %result = call %pair @pair.multiply(%pair %series, %pair %factor)
  ret %pair %result
}

define double @sin(double %x) {
  %angle = call %reduced @maths.reduce(double %x)
  %exact = call %pair @maths.wave(%reduced %angle, i64 0)
  %usual = extractvalue %pair %exact, 0
  %result = call double @unless.near.zero(double %x, double %usual)
  ret double %result
}

define double @cos(double %x) {
  %angle = call %reduced @maths.reduce(double %x)
  %exact = call %pair @maths.wave(%reduced %angle, i64 1)
  %result = extractvalue %pair %exact, 0
  ret double %result
}

define double @tan(double %x) {
  %angle = call %reduced @maths.reduce(double %x)
  %sine = call %pair @maths.wave(%reduced %angle, i64 0)
  %cosine = call %pair @maths.wave(%reduced %angle, i64 1)
  %exact = call %pair @pair.divide(%pair %sine, %pair %cosine)
  %usual = extractvalue %pair %exact, 0
  %result = call double @unless.near.zero(double %x, double %usual)
  ret double %result
}

; ---- Inverse circular functions

; The tangent of half the angle whose tangent is t.
define %pair @maths.bisect(%pair %t) {
  %secant = call %pair @pair.leg(%pair %t, double 1.0)
  %sum = call %pair @pair.plus(%pair %secant, double 1.0)
  %half = call %pair @pair.divide(%pair %t, %pair %sum)
  ret %pair %half
}

; The direction of the point (x, y), where y is not negative and the larger of the two is near 1. It is measured from
; the nearest axis, and that angle is halved twice.
define %pair @maths.direction(%pair %y, %pair %x) {
  %up = extractvalue %pair %y, 0
  %across = extractvalue %pair %x, 0
  %width = call double @llvm.fabs.f64(double %across)
  %is.steep = fcmp ogt double %up, %width
  %is.left = fcmp olt double %across, 0.0
  %opposite = select i1 %is.steep, %pair %x, %pair %y
  %adjacent = select i1 %is.steep, %pair %y, %pair %x
  %tangent = call %pair @pair.divide(%pair %opposite, %pair %adjacent)
  %half = call %pair @maths.bisect(%pair %tangent)
  %quarter = call %pair @maths.bisect(%pair %half)
  %small = call %pair @series.odd(%pair %quarter, double -1.0)
  %factor = select i1 %is.steep, double -4.0, double 4.0
  %angle = call %pair @pair.times(%pair %small, double %factor)
  %flat.axis = select i1 %is.left, double 2.0, double 0.0
  %axis = select i1 %is.steep, double 1.0, double %flat.axis
  %half.pi = load %pair, ptr @half.pi
  %start = call %pair @pair.times(%pair %half.pi, double %axis)
  %result = call %pair @pair.add(%pair %start, %pair %angle)
  ret %pair %result
}

; Beside an infinity, a finite number counts as zero and another infinity as one.
define double @maths.shrink(double %x, i1 %beside.infinity) {
  %is.infinite = call i1 @is.infinite(double %x)
  %one = call double @llvm.copysign.f64(double 1.0, double %x)
  %zero = fmul double %x, 0.0
  %finite = select i1 %beside.infinity, double %zero, double %x
  %result = select i1 %is.infinite, double %one, double %finite
  ret double %result
}

define double @atan2(double %y, double %x) {
  %x.is.infinite = call i1 @is.infinite(double %x)
  %y.is.infinite = call i1 @is.infinite(double %y)
  %up = call double @maths.shrink(double %y, i1 %x.is.infinite)
  %finite.across = call double @maths.shrink(double %x, i1 %y.is.infinite)
  ; On the axis, only the sign of x matters, even if that is the sign of a zero.
  %is.on.axis = fcmp oeq double %up, 0.0
  %is.number = fcmp ord double %x, 0.0
  %is.decided = and i1 %is.on.axis, %is.number
  %side = call double @llvm.copysign.f64(double 1.0, double %x)
  %across = select i1 %is.decided, double %side, double %finite.across
  %scale = call i32 @common.scale(double %up, double %across)
  %height = call double @llvm.fabs.f64(double %up)
  %b = call %pair @pair.scaled(double %height, i32 %scale)
  %a = call %pair @pair.scaled(double %across, i32 %scale)
  %exact = call %pair @maths.direction(%pair %b, %pair %a)
  %usual = call double @pair.signed(%pair %exact, double %y)
  %slope = fdiv double %up, %across
  %rightward = call double @unless.tiny(double %slope, double %usual)
  %is.right = fcmp ogt double %across, 0.0
  %result = select i1 %is.right, double %rightward, double %usual
  ret double %result
}

define double @atan(double %x) {
  %result = call double @atan2(double %x, double 1.0)
  ret double %result
}

; The square root of 1 - x^2.
define %pair @cosine.for(double %x) {
  %negated = fneg double %x
  %above = call %pair @pair.sum(double 1.0, double %x)
  %below = call %pair @pair.sum(double 1.0, double %negated)
  %square = call %pair @pair.multiply(%pair %above, %pair %below)
  %root = call %pair @pair.root(%pair %square)
  ret %pair %root
}

define double @asin(double %x) {
  %size = call double @llvm.fabs.f64(double %x)
  %sine = call %pair @pair.of(double %size)
  %cosine = call %pair @cosine.for(double %x)
  %exact = call %pair @maths.direction(%pair %sine, %pair %cosine)
  %usual = call double @pair.signed(%pair %exact, double %x)
  %result = call double @unless.near.zero(double %x, double %usual)
  ret double %result
}

define double @acos(double %x) {
  %sine = call %pair @cosine.for(double %x)
  %cosine = call %pair @pair.of(double %x)
  %exact = call %pair @maths.direction(%pair %sine, %pair %cosine)
  %result = extractvalue %pair %exact, 0
  ret double %result
}
