// Digits of pi by Machin's formula, and a factorial, in multiple-precision arithmetic.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BASE = 1000000000 };

// The first limb is the most significant.
typedef struct {
  size_t size;
  uint32_t *limbs;
} Number;

static Number make(size_t size) { return (Number){size, calloc(size, sizeof(uint32_t))}; }

// Says whether anything is left.
static int divide(Number quotient, Number dividend, uint32_t divisor) {
  uint64_t rest = 0;
  uint32_t any = 0;
  for (size_t i = 0; i < dividend.size; i++) {
    rest = rest * BASE + dividend.limbs[i];
    any |= quotient.limbs[i] = (uint32_t)(rest / divisor);
    rest %= divisor;
  }
  return any != 0;
}

static void multiply(Number number, uint32_t factor) {
  uint64_t carry = 0;
  for (size_t i = number.size; i-- > 0; carry /= BASE) {
    carry += (uint64_t)number.limbs[i] * factor;
    number.limbs[i] = carry % BASE;
  }
}

static void accumulate(Number sum, Number term, int sign) {
  int64_t carry = 0;
  for (size_t i = sum.size; i-- > 0;) {
    int64_t limb = carry + sum.limbs[i] + sign * (int64_t)term.limbs[i];
    carry = limb < 0 ? -1 : limb >= BASE;
    sum.limbs[i] = (uint32_t)(limb - carry * BASE);
  }
}

static void add_arctangent(Number sum, int weight, uint32_t inverse) {
  Number power = make(sum.size), term = make(sum.size);
  int sign = weight < 0 ? -1 : 1;
  power.limbs[0] = abs(weight) * inverse;
  for (uint32_t n = 1; divide(power, power, inverse * inverse); n += 2, sign = -sign) {
    divide(term, power, n);
    accumulate(sum, term, sign);
  }
  free(power.limbs);
  free(term.limbs);
}

static void describe(const char *name, Number number) {
  char *text = malloc(9 * number.size + 1), *end = text;
  for (size_t i = 0; i < number.size; i++) end += sprintf(end, "%09u", number.limbs[i]);
  const char *digits = text + strspn(text, "0");
  int counts[10] = {0};
  for (const char *digit = digits; *digit; digit++) counts[*digit - '0']++;
  printf("%s: %td digits, %.50s...%s\n", name, end - digits, digits, end - 20);
  for (int digit = 0; digit < 10; digit++) printf("%d%c", counts[digit], digit < 9 ? ' ' : '\n');
  free(text);
}

int main(int argc, char **argv) {
  int scale = argc > 1 ? atoi(argv[1]) : 1;
  Number pi = make(20 * scale), factorial = make(50 * scale);
  add_arctangent(pi, 16, 5);
  add_arctangent(pi, -4, 239);
  describe("pi", pi);
  factorial.limbs[factorial.size - 1] = 1;
  for (int n = 2; n <= 80 * scale; n++) multiply(factorial, n);
  describe("factorial", factorial);
  free(pi.limbs);
  free(factorial.limbs);
  return 0;
}
