// Sorts the same numbers by quicksort, merge sort, heapsort and radix sort, and compares them.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t state = 2463534242u;

static uint32_t next_random(void) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return state;
}

static void swap(int *a, int *b) {
  int held = *a;
  *a = *b;
  *b = held;
}

static void insertion_sort(int *items, int count) {
  for (int i = 1; i < count; i++) {
    int item = items[i], j = i;
    for (; j > 0 && items[j - 1] > item; j--) items[j] = items[j - 1];
    items[j] = item;
  }
}

static void quicksort(int *items, int count) {
  while (count > 12) {
    int pivot = items[count / 2], low = 0, high = count - 1;
    while (low <= high) {
      while (items[low] < pivot) low++;
      while (items[high] > pivot) high--;
      if (low <= high) swap(&items[low++], &items[high--]);
    }
    quicksort(items, high + 1);
    items += low;
    count -= low;
  }
  insertion_sort(items, count);
}

static void merge_range(int *items, int *scratch, int count) {
  if (count < 2) return;
  int half = count / 2, left = 0, right = half, out = 0;
  merge_range(items, scratch, half);
  merge_range(items + half, scratch, count - half);
  while (left < half && right < count) scratch[out++] = items[right] < items[left] ? items[right++] : items[left++];
  while (left < half) scratch[out++] = items[left++];
  memcpy(items, scratch, out * sizeof *items);
}

static void merge_sort(int *items, int count) {
  int *scratch = malloc(count * sizeof *scratch);
  merge_range(items, scratch, count);
  free(scratch);
}

static void sift_down(int *items, int root, int count) {
  for (int child; (child = 2 * root + 1) < count; root = child) {
    if (child + 1 < count && items[child] < items[child + 1]) child++;
    if (items[root] >= items[child]) return;
    swap(&items[root], &items[child]);
  }
}

static void heap_sort(int *items, int count) {
  for (int i = count / 2 - 1; i >= 0; i--) sift_down(items, i, count);
  for (int end = count - 1; end > 0; end--) {
    swap(&items[0], &items[end]);
    sift_down(items, 0, end);
  }
}

static unsigned digit(int item, int shift) { return (((uint32_t)item ^ 0x80000000u) >> shift) & 255; }

static void radix_sort(int *items, int count) {
  int *scratch = malloc(count * sizeof *scratch);
  for (int shift = 0; shift < 32; shift += 8) {
    int starts[257] = {0};
    for (int i = 0; i < count; i++) starts[digit(items[i], shift) + 1]++;
    for (int i = 0; i < 256; i++) starts[i + 1] += starts[i];
    for (int i = 0; i < count; i++) scratch[starts[digit(items[i], shift)]++] = items[i];
    memcpy(items, scratch, count * sizeof *items);
  }
  free(scratch);
}

static const struct {
  const char *name;
  void (*sort)(int *, int);
} methods[] = {{"quick", quicksort}, {"merge", merge_sort}, {"heap", heap_sort}, {"radix", radix_sort}};

int main(int argc, char **argv) {
  int count = 1000 * (argc > 1 ? atoi(argv[1]) : 1);
  int *input = malloc(count * sizeof *input), *items = malloc(count * sizeof *items);
  for (int i = 0; i < count; i++) input[i] = (int)(next_random() % 2000001) - 1000000;
  for (size_t m = 0; m < sizeof methods / sizeof *methods; m++) {
    memcpy(items, input, count * sizeof *items);
    methods[m].sort(items, count);
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
      if (i > 0 && items[i - 1] > items[i]) return 1;
      sum = sum * 31 + (uint64_t)items[i];
    }
    printf("%-6s %8d %8d %8d %016lx\n", methods[m].name, items[0], items[count / 2], items[count - 1], sum);
  }
  free(items);
  free(input);
  return 0;
}
