// Every conversion of printf under every set of flags, and the digits of awkward doubles.
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *format_of(int flags, const char *size, const char *conversion) {
  static char format[32];
  char *end = format;
  *end++ = '%';
  for (int flag = 0; flag < 5; flag++)
    if (flags >> flag & 1) *end++ = "-+ #0"[flag];
  sprintf(end, "%s%s|", size, conversion);
  return format;
}

int main(void) {
  static const char *const sizes[] = {"", "9", ".0", "12.4"};
  static const long integers[] = {0, -1, 200, 70000, INT_MIN, LONG_MIN};
  static const double doubles[] = {0, -0.0, 0.5, 2.5, -99.99995, 1e-5, 123456789, INFINITY, NAN};
  for (int flags = 0; flags < 32; flags++)
    for (size_t s = 0; s < COUNT(sizes); s++) {
      for (size_t i = 0; i < COUNT(integers); i++) {
        int alternative = flags & 8;
        printf(format_of(flags & ~8, sizes[s], "ld"), integers[i]);
        printf(format_of(flags, sizes[s], alternative ? "o" : "u"), (unsigned)integers[i]);
        if (alternative) printf(format_of(flags, sizes[s], "llX"), integers[i]);
        else printf(format_of(flags, sizes[s], "hhi"), (int)integers[i]);
        printf(format_of(flags, sizes[s], "hx"), (int)integers[i]);
      }
      for (size_t i = 0; i < COUNT(doubles); i++)
        printf(format_of(flags, sizes[s], (const char *[]){"f", "e", "g", "lf", "E", "G", "F"}[(i + flags) % 7]), doubles[i]);
      printf(format_of(flags & 1, sizes[s], "s"), "strings");
      putchar('\n');
    }

  printf("%f\n%.1080f\n%.30e %g %g\n", DBL_MAX, DBL_TRUE_MIN, DBL_MIN, DBL_MAX, DBL_TRUE_MIN);
  printf("%.0f %.0f %.1f %.2f %.0e %g %g %g %.3g\n", 0.5, 1.5, 0.25, 1.005, 9.5, 999999.5, 100000.0, 0.0001, 0.00099996);
  uint64_t bits = 1;
  for (int i = 0; i < 60; i++) {
    bits = bits * 6364136223846793005u + 1442695040888963407u;
    double x;
    memcpy(&x, &bits, sizeof x);
    printf("%.17g %.*e %.*f\n", x, i % 20, x, i % 9, (int32_t)bits / 4096.0);
  }

  char buffer[8] = "???????";
  volatile size_t room = 5;
  int length = snprintf(buffer, room, "%d%s", 123, "456");
  printf("%d %s %s %d\n", length, buffer, buffer + 5, snprintf(NULL, 0, "%5c", 'x'));
  length = printf("[%*d][%-*d][%*d][%.*f][%3c][%-3c][%%][%p][%zu]", 4, 1, 4, 2, -4, 3, -1, 1.0, 'a', 'b', NULL, room);
  fprintf(stdout, " %d\n", length);
  fprintf(stderr, "not on stdout %d\n", length);
  fputs("put", stdout);
  putc('c', stdout);
  fflush(stdout);
  return 0;
}
