// Multiplies matrices and solves a linear system by elimination, in variable-length arrays.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void multiply(int n, double a[n][n], double b[n][n], double product[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
      product[i][j] = sum;
    }
}

// Leaves the solution in `x`, and the triangular form in `a`.
static void solve(int n, double a[n][n], double x[n]) {
  for (int column = 0; column < n; column++) {
    int pivot = column;
    for (int row = column + 1; row < n; row++)
      if (fabs(a[row][column]) > fabs(a[pivot][column])) pivot = row;
    double held[n + 1];
    for (int k = 0; k < n; k++) held[k] = a[pivot][k];
    held[n] = x[pivot];
    for (int k = 0; k < n; k++) a[pivot][k] = a[column][k], a[column][k] = held[k];
    x[pivot] = x[column];
    x[column] = held[n];
    for (int row = column + 1; row < n; row++) {
      double factor = a[row][column] / a[column][column];
      for (int k = column; k < n; k++) a[row][k] -= factor * a[column][k];
      x[row] -= factor * x[column];
    }
  }
  for (int row = n - 1; row >= 0; row--) {
    for (int k = row + 1; k < n; k++) x[row] -= a[row][k] * x[k];
    x[row] /= a[row][row];
  }
}

// Counts the walks of 2^squarings steps in a small graph, modulo a prime.
static long count_walks(int squarings) {
  enum { SIZE = 12, PRIME = 1000000007 };
  long walks[SIZE][SIZE], next[SIZE][SIZE];
  for (int i = 0; i < SIZE; i++)
    for (int j = 0; j < SIZE; j++) walks[i][j] = (i * 7 + j * j) % 3 == 0;
  while (squarings-- > 0) {
    for (int i = 0; i < SIZE; i++)
      for (int j = 0; j < SIZE; j++) {
        next[i][j] = 0;
        for (int k = 0; k < SIZE; k++) next[i][j] = (next[i][j] + walks[i][k] * walks[k][j]) % PRIME;
      }
    for (int i = 0; i < SIZE; i++)
      for (int j = 0; j < SIZE; j++) walks[i][j] = next[i][j];
  }
  return walks[0][3];
}

int main(int argc, char **argv) {
  int scale = argc > 1 ? atoi(argv[1]) : 1, n = 16 + scale;
  double(*a)[n] = malloc(n * sizeof *a), (*b)[n] = malloc(n * sizeof *b), (*c)[n] = malloc(n * sizeof *c);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      a[i][j] = (i == j ? n : 0) + 1.0 / (1 + i + 2 * j);
      b[i][j] = (i == j ? 4 * n : 0) + (i * j % 7 - 3) / 4.0;
    }
  multiply(n, a, b, c);
  double x[n], trace = 0, worst = 0;
  for (int i = 0; i < n; i++) {
    trace += c[i][i];
    x[i] = 0;
    for (int j = 0; j < n; j++) x[i] += c[i][j] * (j + 1);
  }
  solve(n, c, x);
  for (int i = 0; i < n; i++) worst = fmax(worst, fabs(x[i] - (i + 1)));
  printf("trace %.12f\nlast pivot %.17g\nworst error %e\n", trace, c[n - 1][n - 1], worst);
  printf("walks %ld\n", count_walks(4 * scale));
  free(a);
  free(b);
  free(c);
  return 0;
}
