#include <math.h>
#include <stdio.h>
#include <stdlib.h>
volatile double x = -2.5;
volatile float y = 3.5f;
int main(void) {
  printf("%ld %ld %ld %ld\n", lround(x), lrint(x), lroundf(y), lrintf(y));
  printf("%lld %lld %lld %d\n", llround(x), llroundf(y), llrintf(y), (int)scalbnf(y, 3));
  div_t d = div((int)y - 20, 5);
  printf("%d %d\n", d.quot, d.rem);
}
