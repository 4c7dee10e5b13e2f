// Vectors, both those that the optimiser makes of loops and those that the program declares.
#include <stdio.h>
#include <string.h>

typedef int ints __attribute__((vector_size(16)));
typedef unsigned char bytes __attribute__((vector_size(16)));
typedef long long longs __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(16)));

enum { N = 67 };
int whole[N], *places[N];
unsigned char octets[N];
short halves[N];
double reals[N];
struct { float x, y; } points[N];
ints table = {5, -6, 7, 8};

#define APART __attribute__((noinline))

APART void fill(int seed) {
  for (int i = 0; i < N; i++) whole[i] = (i * 2654435761u >> 20) - 2000 + seed;
  for (int i = 0; i < N; i++) octets[i] = whole[i], halves[i] = whole[i] * 9, reals[i] = whole[i] / 8.0;
  for (int i = 0; i < N; i++) places[i] = &whole[N - 1 - i];
  for (int i = 0; i < N; i++) points[i].x = i, points[i].y = -reals[i];
}

APART void reduce(int n) {
  int sum = 0, least = 1 << 30, any = 0, last = -1, dot = 0;
  unsigned most = 0, parity = 0, product = 1;
  for (int i = 0; i < n; i++) sum += whole[i] < 0 ? -whole[i] : whole[i];
  for (int i = 0; i < n; i++) least = whole[i] < least ? whole[i] : least;
  for (int i = 0; i < n; i++) most = (unsigned)whole[i] > most ? whole[i] : most;
  for (int i = 0; i < n; i++) parity ^= whole[i] << 3 | (unsigned)whole[i] >> 29;
  for (int i = 0; i < n; i++) product *= whole[i] | 1;
  for (int i = 0; i < n; i++) if (octets[i] > 250) any = 1;
  for (int i = 0; i < n; i++) if (whole[i] > 1500) last = i;
  for (int i = 0; i < n; i++) dot += octets[i] * octets[N - 1 - i];
  printf("%d %d %u %u %u %d %d %d\n", sum, least, most, parity, product, any, last, dot);
}

APART int find(unsigned char wanted) {
  for (int i = 0; i < 64; i++) if (octets[i] == wanted) return i;
  return -1;
}

APART void transform(int n) {
  for (int i = 0; i < n; i++) octets[i] = octets[i] > 200 ? 255 : octets[i] + 55;
  for (int i = 0; i < n; i++) reals[i] = __builtin_fabs(reals[i]) * 1.5 + halves[i];
  for (int i = 0; i < n / 2; i++) halves[i] = whole[2 * i] / 3;
  for (int i = 0; i < n; i++) points[i].x += points[i].y, points[i].y *= 2;
}

APART ints swirl(ints a, ints b, int lane) {
  ints mixed = __builtin_shufflevector(a, b, 7, 0, 5, 2) * table / 3 + (a > b);
  mixed[lane] = b[3 - lane];
  return mixed;
}

int main(int argc, char **argv) {
  fill(argc);
  reduce(N - argc);
  printf("%d %d\n", find(octets[41]), find(octets[66] + 1));
  transform(N - argc);
  for (int i = 0; i < N; i += 11) printf("%d %d %g %d %g %g\n", octets[i], halves[i], reals[i], *places[i], points[i].x, points[i].y);
  ints v;
  memcpy(&v, whole, sizeof v);
  v = swirl(v, ~v >> 2, argc);
  bytes b = (bytes)v + (bytes)table;
  longs l = (longs)b << 5;
  floats f = __builtin_convertvector(v, floats) / 4;
  printf("%d %d %d %d %d %llx %llx %g %x\n", v[0], v[1], v[2], v[3], b[argc + 9], l[0], l[1], f[argc], ((ints)f)[3]);
}
