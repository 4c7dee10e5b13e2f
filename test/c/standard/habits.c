// ARGS: 12
// What ordinary C does around its work: guards, scratch copies, bit-fields, and lines printed in pieces.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct flags { unsigned low : 3, high : 5; };
int *numbers;

void die(int status) { exit(status); }
int square(int n) { return n * n; }

void reverse(int *items, int n) {
  int *scratch = malloc(n * sizeof(int));
  for (int i = 0; i < n; i++) scratch[i] = items[n - 1 - i];
  memcpy(items, scratch, n * sizeof(int));
  free(scratch);
}

int main(int argc, char **argv) {
  int n = atoi(argv[1]);
  if (n < 2) fprintf(stderr, "%s: too few\n", argv[0]), die(1);
  numbers = malloc(n * sizeof(int));
  if (!numbers) perror("malloc"), die(2);
  memset(numbers, 0x3f, n * sizeof(int));
  numbers[0] = n;
  reverse(numbers, n);
  printf("%d ", numbers[0], 99);
  n--;
  printf("%d", square(numbers[n]));
  putchar(' '), printf("%d", n), putchar('\n'), printf("\n");

  // The row is freed through a copy of its pointer, and the array that held it by nobody.
  int **rows = malloc(sizeof(int *)), *middle[1], **copy = malloc(sizeof(int *));
  rows[0] = calloc(1, sizeof(int));
  memcpy(middle, rows, sizeof middle), memcpy(copy, middle, sizeof middle);
  free(copy[0]), free(copy);

  signed char bytes[3];
  memset(bytes, n + 500, sizeof bytes);
  struct flags local, *boxed = malloc(sizeof *boxed);
  local.low = n, local.high = 31, boxed->high = local.low;
  printf("%d %d %d %d\n", bytes[2], local.low, local.high, boxed->high);
}
