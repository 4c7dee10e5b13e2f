// ARGS: 27
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  long n = atoi(argv[1]);
  int steps = 0;
  while (n != 1) {
    n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    steps++;
  }
  printf("%d\n", steps);
  return 0;
}
