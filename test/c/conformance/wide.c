// Every operation on __int128 and on odd wide widths, over edge values, and the bit-fields that need such integers.
#include <stdio.h>

typedef __int128 wide;
typedef unsigned __int128 uwide;

static unsigned long long hash;

static void mix(uwide x) {
  hash = (hash ^ (unsigned long long)x) * 0x100000001b3;
  hash = (hash ^ hash >> 29 ^ (unsigned long long)(x >> 64)) * 0x100000001b3;
}

static void report(const char *name) {
  printf("%s %llx\n", name, hash);
  hash = 0;
}

#define BIT(n) ((uwide)1 << (n))
enum { COUNT = 14 };
volatile uwide values[COUNT] = {
    0, 1, 7, -1, -9, BIT(63), BIT(64) - 1, BIT(64), BIT(127), BIT(127) - 1, BIT(100) + BIT(47) + 1,
    BIT(64) * 0x123456789abcdef + 0xfedcba9876543211, -(BIT(70) + 3), BIT(88) + BIT(64),
};

#define EACH(name, type, expression)        \
  for (int i = 0; i < COUNT * COUNT; i++) { \
    type a = (type)values[i / COUNT];       \
    type b = (type)values[i % COUNT];       \
    type r = 0;                             \
    mix((uwide)(expression));               \
    mix((uwide)r);                          \
  }                                         \
  report(name)

#define WIDTH(bits)                                                                         \
  {                                                                                         \
    typedef _BitInt(bits) S;                                                                \
    typedef unsigned _BitInt(bits) U;                                                       \
    EACH("sums", U, (r = a - b, a + b));                                                    \
    EACH("product", U, a * b);                                                              \
    EACH("logic", U, (r = a ^ b, (a & b) + (a | ~b)));                                      \
    EACH("unsigned division", U, b ? (r = a % b, a / b) : 0);                               \
    EACH("signed division", S, b && b != -1 ? (r = a % b, a / b) : 0);                      \
    EACH("unsigned shifts", U, (r = a << i % bits, a >> i % bits));                         \
    EACH("signed shift", S, a >> i % bits);                                                 \
    EACH("rotation", U, a << i % bits | a >> (bits - i % bits) % bits);                     \
    EACH("unsigned order", U, (r = a < b ? a : b, (a < b) + 2 * (a >= b) + 4 * (a == b)));  \
    EACH("signed order", S, (r = a > b ? a : b, (a > b) - (a < b) + 4 * (a <= b)));         \
    EACH("magnitude", S, a < 0 ? -(U)a : (U)a);                                             \
    EACH("unsigned overflow", U, __builtin_add_overflow(a, b, &r) + 2 * __builtin_sub_overflow(a, b, &r) + \
                                     4 * __builtin_mul_overflow(a, b, &r));                 \
    EACH("signed overflow", S, __builtin_add_overflow(a, b, &r) + 2 * __builtin_sub_overflow(a, b, &r) +   \
                                   4 * __builtin_mul_overflow(a, b, &r));                   \
    EACH("saturation", U, (r = a > b ? a - b : 0, a + b < a ? (U)-1 : a + b));              \
    EACH("counts", U, __builtin_popcountg(a) + 256 * __builtin_clzg(a, bits) + 65536 * __builtin_ctzg(a, bits)); \
  }

struct __attribute__((packed)) fields {
  unsigned long long first : 50;
  long long second : 40;
  unsigned third : 6;
};

__attribute__((noinline)) static int name_of(wide x) {
  switch (x) {
    case 0: return 3;
    case -1: return 5;
    case BIT(64): return 8;
    default: return 1;
  }
}

int main(int argc, char **argv) {
  WIDTH(128)
  WIDTH(65)
  WIDTH(96)
  EACH("switch", wide, name_of(a));
  for (int i = 0; i < COUNT; i++) {
    uwide u = values[i];
    printf("%.17g %.17g %.9g %.9g\n", (double)u, (double)(wide)u, (float)(u >> 1), (float)(wide)u);
    mix((wide)((double)(wide)u / 3));
    mix((uwide)((float)(u >> 1) * 1.5f));
  }
  report("conversions");
  static volatile struct fields fields;
  fields.first = -argc, fields.second = -5 * argc, fields.third = 33;
  printf("%llx %lld %u\n", (unsigned long long)fields.first, (long long)fields.second, fields.third);
}
