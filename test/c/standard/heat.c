// ARGS: 6
// Doubles, a grid, a struct of like fields, and memory that main never frees.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct point { double x, y; };
double grid[8][8];

static double step(double *next) {
  double change = 0;
  memset(next, 0, sizeof grid);
  for (int i = 1; i < 7; i++)
    for (int j = 1; j < 7; j++) {
      next[i * 8 + j] = (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]) / 4;
      change += fabs(next[i * 8 + j] - grid[i][j]);
    }
  memcpy(grid, next, sizeof grid);
  return change;
}

int main(int argc, char **argv) {
  int steps = argc > 1 ? atoi(argv[1]) : 3;
  struct point source = {3, 4};
  double *next = malloc(sizeof grid);
  for (int i = 0; i < steps; i++) {
    double seen[i + 1];
    grid[(int)source.x][(int)source.y] += -(double)i + 10;
    seen[i] = step(next);
    switch (i % 3) {
    case 0: printf("%d %ld\n", i, (long)(seen[i] * 1e6)); break;
    case 1: printf("-1\n");
    default: printf("\n");
    }
  }
}
