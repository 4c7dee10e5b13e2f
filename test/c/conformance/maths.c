// math.h. Its inexact functions may differ in the last place between libraries, so those are shown to fewer digits.
#include <math.h>
#include <stdio.h>

volatile double values[] = {0.0, -0.0, 1e-310, 1e-9, 0.3, -0.7, 1, -1, 2.5, -3, 40, 709, 1e22, -1e300, INFINITY, NAN};
enum { COUNT = sizeof values / sizeof *values };

static void show(int digits, double x) {
  if (isnan(x)) printf(" nan"); else printf(" %.*g", digits, x);
}

#define EACH(digits, ...)                                   \
  printf("%s", #__VA_ARGS__);                               \
  for (int i = 0; i < COUNT; i++) {                         \
    double x = values[i], y = values[(i * 7 + 4) % COUNT], part; \
    int exponent = 0;                                       \
    show(digits, (__VA_ARGS__));                            \
  }                                                         \
  putchar('\n')
#define UNARY(name) EACH(12, name(x)); EACH(4, name##f(x))
#define BINARY(name) EACH(12, name(x, y)); EACH(4, name##f(x, y))

double (*volatile through_pointer)(double) = cos;

int main(void) {
  UNARY(sin); UNARY(cos); UNARY(tan); UNARY(asin); UNARY(acos); UNARY(atan);
  UNARY(sinh); UNARY(cosh); UNARY(tanh); UNARY(asinh); UNARY(acosh); UNARY(atanh);
  UNARY(exp); UNARY(exp2); UNARY(expm1); UNARY(log); UNARY(log2); UNARY(log10); UNARY(log1p); UNARY(cbrt);
  BINARY(pow); BINARY(atan2); BINARY(hypot); BINARY(fdim);
  EACH(12, sin(x) + cos(x));
  EACH(12, through_pointer(x));
  EACH(12, pow(10, x));
  EACH(17, pow(3, i));
  EACH(17, ldexp(x, i * 150 - 1100));
  EACH(17, frexp(x, &exponent));
  EACH(17, (frexp(x, &exponent), isfinite(x) ? exponent : 0));
  EACH(17, modf(x, &part));
  EACH(17, (modf(x, &part), part));
  EACH(17, fabs(x) < 1e9 ? lround(x) + 1000 * lrint(x) : 0);
  EACH(17, (fpclassify(x) == FP_SUBNORMAL) + 2 * (fpclassify(x) == FP_NORMAL) + 4 * (fpclassify((float)x) == FP_ZERO));
  EACH(17, !!isinf(x) + 2 * !!isnormal(x) + 4 * !!signbit(x));
}
