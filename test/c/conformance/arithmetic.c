// Each operator and conversion at each width, on values from the edges of their ranges.
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static volatile uint64_t edges[] = {
    0, 1, 2, 7, 127, 128, 255, 0x7FFF, 0x8000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x123456789ABCDEF,
    0x20000020000001, 0x8000008000000001, INT64_MAX, 1ull << 63, -1000003, -7, -1};
static volatile double reals[] = {
    0, -0.0, 0.49999999999999994, 0.5, -1.5, 2.5, 0.1, -7.75, 16777217, 16777219, 3e9, 4503599627370497, 1e19,
    FLT_MAX, 3.4028235677973366e38, FLT_MIN, 1e-40, 2.1019476964872256e-45, -1e-60, 1e300, -INFINITY, NAN};

static uint64_t digest;

static void mix(uint64_t value) { digest = (digest ^ value ^ digest >> 29) * 1099511628211u; }

static void mix_double(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  mix(x == x ? bits : 1);
}

static void mix_float(float x) {
  uint32_t bits;
  volatile float stored = x;
  x = stored;
  memcpy(&bits, &x, sizeof bits);
  mix(x == x ? bits : 1);
}

static void report(const char *name) {
  printf("%s %016lx\n", name, digest);
  digest = 0;
}

#define INTEGER_CHECKS(name, S, U, BITS)                                                         \
  static void name(void) {                                                                       \
    for (size_t i = 0; i < COUNT(edges); i++)                                                    \
      for (size_t j = 0; j < COUNT(edges); j++) {                                                \
        U a = (U)edges[i], b = (U)edges[j], u;                                                   \
        S x = (S)a, y = (S)b, s;                                                                 \
        unsigned n = (unsigned)(b % BITS);                                                       \
        mix((U)(a + b)), mix((S)(a - b)), mix((U)((uint64_t)a * b)), mix((S)(a & ~b));           \
        mix((U)((uint64_t)a << n)), mix(a >> n), mix(x >> n), mix((S)(a | b) ^ x);               \
        mix((U)((uint64_t)a << n | a >> (BITS - n) % BITS));                                     \
        mix((U)(a >> n | (uint64_t)a << (BITS - n) % BITS));                                     \
        mix(a < b), mix(a >= b), mix(x <= y), mix(x > y), mix(a == b), mix(a > 100), mix(-(x < 0)); \
        mix(a < b ? a : b), mix(a > b ? a : b), mix(x < y ? x : y), mix(x > y ? x : y);          \
        mix(a > b ? (U)(a - b) : 0), mix((U)(a + b) < a ? (U)-1 : (U)(a + b));                   \
        mix(a / 10), mix(a % 7), mix(x / 8), mix(x % 3), mix(a / (U)-3);                         \
        if (b != 0) mix(a / b), mix(a % b);                                                      \
        if (y != 0 && y != -1) mix(x / y), mix(x % y);                                           \
        mix(__builtin_add_overflow(a, b, &u)), mix(u), mix(__builtin_add_overflow(x, y, &s)), mix(s); \
        mix(__builtin_sub_overflow(a, b, &u)), mix(u), mix(__builtin_sub_overflow(x, y, &s)), mix(s); \
        mix(__builtin_mul_overflow(a, b, &u)), mix(u), mix(__builtin_mul_overflow(x, y, &s)), mix(s); \
        mix_double(a), mix_double(x), mix_float(a), mix_float(x);                                \
      }                                                                                          \
    report(#name);                                                                               \
  }

INTEGER_CHECKS(bits8, int8_t, uint8_t, 8)
INTEGER_CHECKS(bits16, int16_t, uint16_t, 16)
INTEGER_CHECKS(bits32, int32_t, uint32_t, 32)
INTEGER_CHECKS(bits64, int64_t, uint64_t, 64)

static void counting(void) {
  for (size_t i = 0; i < COUNT(edges); i++) {
    uint64_t wide = edges[i];
    uint32_t narrow = (uint32_t)wide;
    mix(__builtin_popcountl(wide)), mix(__builtin_popcount(narrow));
    mix(__builtin_bswap64(wide)), mix(__builtin_bswap32(narrow)), mix(__builtin_bswap16((uint16_t)wide));
    mix(__builtin_bitreverse32(narrow));
    mix(wide ? __builtin_clzl(wide) : 64), mix(wide ? __builtin_ctzl(wide) : 64);
    mix(narrow ? __builtin_clz(narrow) : 32), mix(narrow ? __builtin_ctz(narrow) : 32);
  }
  report("counting");
}

static void floating(void) {
  for (size_t i = 0; i < COUNT(reals); i++) {
    double x = reals[i];
    float a = (float)x;
    mix_float(a), mix_double(a), mix_double(-x), mix_double(fabs(x)), mix_double(sqrt(x)), mix_float(sqrtf(a));
    mix_double(floor(x)), mix_double(ceil(x)), mix_double(trunc(x)), mix_double(round(x)), mix_double(rint(x));
    mix_float(floorf(a)), mix_float(roundf(a));
    mix(isnan(x) != 0), mix(isinf(x) != 0), mix(isfinite(a) != 0), mix(isnormal(a) != 0), mix(x == x && signbit(x));
    if (fabs(x) < 2e9) mix((int32_t)x), mix((int64_t)a);
    if (x >= 0 && x < 4e9) mix((uint32_t)x);
    if (x >= 0 && x < 1.8e19) mix((uint64_t)x);
    for (size_t j = 0; j < COUNT(reals); j++) {
      double y = reals[j];
      float b = (float)y;
      mix_float(a + b), mix_float(a - b), mix_float(a * b), mix_float(a / b), mix_double(fmod(x, y));
      mix(x < y), mix(!(x <= y)), mix(x != y), mix(islessgreater(x, y)), mix(isunordered(a, b)), mix(!(a > b));
      if (x != y) mix_double(fmin(x, y)), mix_double(fmax(x, y));
      if (y == y) mix_double(copysign(x, y));
    }
  }
  report("floating");
}

static void packed(void) {
  static volatile struct __attribute__((packed)) {
    char tag;
    int64_t wide;
    int16_t half;
    double real;
    int32_t word;
    float single;
    int64_t odd : 37, rest : 19;
  } records[8];
  for (size_t i = 0; i < COUNT(edges); i++) {
    size_t at = i % 8;
    records[at].tag = records[at].half = records[at].word = records[at].wide = edges[i];
    records[at].odd = edges[i] >> 3;
    records[at].rest = edges[i];
    records[at].single = records[at].real = reals[i];
    for (at = 0; at < 8; at++) {
      mix(records[at].tag), mix(records[at].wide), mix(records[at].half), mix(records[at].word);
      mix(records[at].odd), mix(records[at].rest), mix_double(records[at].real), mix_float(records[at].single);
    }
  }
  report("packed");
}

int main(void) {
  bits8(), bits16(), bits32(), bits64(), counting(), floating(), packed();
  return 0;
}
