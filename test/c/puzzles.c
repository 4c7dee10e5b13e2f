// Three searches: queens on bit masks, a sudoku by fewest candidates, and an edit distance.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long queens(unsigned all, unsigned columns, unsigned rising, unsigned falling) {
  if (columns == all) return 1;
  long count = 0;
  for (unsigned open = all & ~(columns | rising | falling); open; open &= open - 1) {
    unsigned place = open & -open;
    count += queens(all, columns | place, (rising | place) << 1, (falling | place) >> 1);
  }
  return count;
}

typedef struct {
  uint8_t cells[81];
  uint16_t rows[9], columns[9], boxes[9];
} Board;

static long guesses;

static void place(Board *board, int cell, int digit) {
  board->cells[cell] = digit;
  board->rows[cell / 9] |= 1 << digit;
  board->columns[cell % 9] |= 1 << digit;
  board->boxes[cell / 27 * 3 + cell % 9 / 3] |= 1 << digit;
}

static int solve(Board board, Board *solution) {
  int best = -1, fewest = 10;
  unsigned choices = 0;
  for (int cell = 0; cell < 81 && fewest > 1; cell++) {
    if (board.cells[cell]) continue;
    unsigned open = 0x3FE & ~(board.rows[cell / 9] | board.columns[cell % 9] | board.boxes[cell / 27 * 3 + cell % 9 / 3]);
    if (__builtin_popcount(open) < fewest) best = cell, fewest = __builtin_popcount(open), choices = open;
  }
  if (best < 0) {
    *solution = board;
    return 1;
  }
  for (; choices; choices &= choices - 1) {
    Board next = board;
    guesses++;
    place(&next, best, __builtin_ctz(choices));
    if (solve(next, solution)) return 1;
  }
  return 0;
}

// Completes a board that has only its diagonal filled in.
static void sudoku(int variant, int show) {
  Board board = {0}, solution;
  for (int i = 0; i < 9; i++) place(&board, i * 10, 1 + (i * (variant % 2 ? 2 : 4) + variant) % 9);
  if (!solve(board, &solution)) exit(1);
  for (int cell = 0; show && cell < 81; cell++) printf("%d%s", solution.cells[cell], cell % 9 == 8 ? "\n" : "");
}

static int edit_distance(const char *a, const char *b) {
  size_t width = strlen(b);
  int row[width + 1];
  for (size_t j = 0; j <= width; j++) row[j] = (int)j;
  for (; *a; a++) {
    int diagonal = row[0]++;
    for (size_t j = 1; j <= width; j++) {
      int best = diagonal + (*a != b[j - 1]);
      diagonal = row[j];
      if (row[j] + 1 < best) best = row[j] + 1;
      if (row[j - 1] + 1 < best) best = row[j - 1] + 1;
      row[j] = best;
    }
  }
  return row[width];
}

static char *strand(int length, unsigned seed) {
  char *text = calloc(length + 1, 1);
  for (int i = 0; i < length; i++) text[i] = "ACGT"[(seed = seed * 22695477u + 1) >> 30];
  return text;
}

int main(int argc, char **argv) {
  int scale = argc > 1 ? atoi(argv[1]) : 1, size = 38 - __builtin_clz(scale);
  printf("%d queens: %ld ways\n", size, queens((1u << size) - 1, 0, 0, 0));
  for (int variant = 0; variant < scale * scale / 4 + 1; variant++) sudoku(variant, variant == 0);
  printf("%ld guesses\n", guesses);
  char *a = strand(60 * scale, 1), *b = strand(70 * scale, 2);
  printf("edit distance %d\n", edit_distance(a, b));
  free(a);
  free(b);
  return 0;
}
