// ARGS: 12 40
// Rows from malloc, a table of constants, a global, a variable-length array and the usual checks.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static const int weights[8] = {3, 7, 2, 9, 5};
static unsigned seed = 2463534242u;

static int next(int bound) {
  seed = seed * 1664525u + 1013904223u;
  return (seed >> 8) % bound;
}

static void keep_larger(int *best, int candidate) {
  if (candidate > *best) *best = candidate;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s ITEMS ROOM\n", argv[0]);
    return 1;
  }
  int items = atoi(argv[1]), room = atoi(argv[2]);
  int values[items];
  int **best = malloc((items + 1) * sizeof *best);
  if (!best) exit(1);
  for (int i = 0; i <= items; i++) best[i] = calloc(room + 1, sizeof(int));
  for (int i = 0; i < items; i++) {
    values[i] = next(50);
    int weight = weights[i % 8] + 1;
    for (int used = 0; used <= room; used++) {
      best[i + 1][used] = best[i][used];
      if (used >= weight && values[i] > 0) keep_larger(&best[i + 1][used], best[i][used - weight] + values[i]);
    }
  }
  assert(best[items][room] >= best[items][0]);
  printf("%d %d\n%u\n", items, best[items][room], seed);
  for (int i = 0; i <= items; i++) free(best[i]);
  free(best);
  return 0;
}
