// ARGS: 1
// Every operator and conversion at every width, on the edges of its range.
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof array / sizeof *array))

static const long long edges[] = {0, 1, -1, 2, 7, -9, 127, 128, 255, 65535, 2147483647, -2147483648LL, 4294967295LL,
    9007199254740993LL, 0x7fffffffffffffffLL, -0x7fffffffffffffffLL - 1, -0x123456789abcdefLL};

static void narrow(unsigned a, unsigned b) {
  printf("%u %u %u %u %u %u %u\n", a + b, a - b, a * b, a & b, a | b, a ^ b, ~a);
  printf("%u %u %d %u %u %d\n", a << b % 32, a >> b % 32, (int)a >> b % 32, a & 255, a >> 31, (int)a >> 3);
  printf("%d %d %d %d %d\n", a < b, a >= b, (int)a < (int)b, !a, a && b);
  if (b) printf("%u %u %u\n", a / b, a % b, a % 10);
  char small = a;
  unsigned short medium = a;
  _Bool truth = a;
  medium += b & 0xffff;
  printf("%d %d %d %d\n", (signed char)small, (unsigned char)small, medium, truth);
}

static void wide(unsigned long long a, unsigned long long b) {
  printf("%lld %lld %lld %lld\n", a * b, a & b, a | b, a ^ b);
  printf("%lld %lld %lld %lld %lld\n", a << b % 64, a >> b % 64, (long long)a >> b % 64, a >> 63, (long long)a >> 63);
  printf("%d %d\n", a <= b, a > b);
  if (b) printf("%lld %lld\n", a / b, a % b);
}

static void real(long long n) {
  double x = n, y = (unsigned long long)n, nan = (x - x) / (x - x);
  printf("%lld %lld %d\n", (long long)(x / 2), (long long)(y / 4), (int)((int)n / 3.5));
  printf("%u %lld\n", (unsigned)(double)(unsigned)n, (unsigned long long)(y * 0.75));
  printf("%d %d %d %d %d %d\n", x < y, x == y, x != nan, !(x >= nan), x > 1 / 0.0, 1 / -(x - x) < 0);
}

int main(int argc, char **argv) {
  for (int i = 0; i < COUNT(edges); i += atoi(argv[1])) {
    real(edges[i]);
    for (int j = 0; j < COUNT(edges); j++) {
      narrow(edges[i], edges[j]);
      wide(edges[i], edges[j]);
    }
  }
}
