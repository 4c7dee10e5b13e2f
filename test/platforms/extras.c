#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int isascii(int);
int __isnand(double), __isinff(float), __isfinited(double), __isnormalf(float), __signbitd(double), __signbitf(float);
volatile double values[] = {-0.0, 1e-40, 1, -1.0 / 0, __builtin_nan("")};
int main(void) {
  for (int i = 0; i < 5; i++) {
    double x = values[i];
    printf("%d%d%d%d%d%d ", __isnand(x), __isinff(x), __isfinited(x), __isnormalf(x), __signbitd(x), __signbitf(x));
  }
  char text[] = ",a,,bc", *place;
  for (char *token = strtok_r(text, ",", &place); token; token = strtok_r(0, ",", &place)) puts(token);
  srandom(1);
  if (!isascii(*text)) perror("text"), perror(0);
  printf("%ld %d\n", random(), isascii(128));
}
