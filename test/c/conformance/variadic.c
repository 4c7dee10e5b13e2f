// Variadic definitions: every kind of argument, more than fit in registers, copies of lists, and calls through pointers.
#include <stdarg.h>
#include <stdio.h>

struct small { char a, b, c; };
struct mixed { long whole; double part; };
struct point { float x, y, z; };
struct large { long cells[5]; };

static void show(const char *kinds, va_list list) {
  for (; *kinds; kinds++) {
    if (*kinds == 'i') printf("%d ", va_arg(list, int));
    if (*kinds == 'l') printf("%lld ", va_arg(list, long long));
    if (*kinds == 'd') printf("%g ", va_arg(list, double));
    if (*kinds == 't') printf("%s ", va_arg(list, char *));
    if (*kinds == 's') printf("%d ", va_arg(list, struct small).c);
    if (*kinds == 'm') printf("%g ", va_arg(list, struct mixed).part);
    if (*kinds == 'p') printf("%g ", va_arg(list, struct point).z);
    if (*kinds == 'L') printf("%ld ", va_arg(list, struct large).cells[4]);
  }
  putchar('\n');
}

static void twice(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  show(kinds, list);
  show(kinds, copy);
  va_end(copy);
  va_end(list);
}

static int countdown(int n, ...) {
  int inner = n ? countdown(n - 1, n, 2 * n) : 0;
  va_list list;
  va_start(list, n);
  int first = va_arg(list, int);
  int second = va_arg(list, int);
  va_end(list);
  return inner * 3 + first - second;
}

static int bracketed(const char *format, ...) {
  char short_text[8], whole[64];
  va_list list;
  va_start(list, format);
  int length = vsnprintf(short_text, sizeof short_text, format, list);
  va_end(list);
  va_start(list, format);
  vsprintf(whole, format, list);
  va_end(list);
  printf("[%s|%s]", short_text, whole);
  va_start(list, format);
  vprintf(format, list);
  va_end(list);
  va_start(list, format);
  vfprintf(stdout, format, list);
  va_end(list);
  return length;
}

int (*volatile printers[])(const char *, ...) = {printf, bracketed};

int main(int argc, char **argv) {
  struct small small = {1, 2, 3};
  struct mixed mixed = {4, 5.5};
  struct point point = {6, 7, 8.25};
  struct large large = {{9, 10, 11, 12, 13}};
  twice("");
  twice("idtl", -argc, 0.5, "text", 1LL << 40);
  twice("smpLiLpms", small, mixed, point, large, 'x', large, point, mixed, small);
  twice("idididididididididid", 1, 1., 2, 2., 3, 3., 4, 4., 5, 5., 6, 6., 7, 7., 8, 8., 9, 9., 10, 10.);
  printf("%d\n", countdown(argc + 3, 1, 7));
  for (int i = 0; i < 2; i++) {
    printf(" %d\n", printers[i]("%*d %s %.2f %lu", -4, -argc, "ok", 2.5, 5UL));
    printf(" %d\n", printers[i]("plain"));
  }
}
