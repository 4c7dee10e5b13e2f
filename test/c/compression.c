// LZ77 followed by Huffman coding, and back again: bit streams, bit-fields and overlapping copies.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  uint8_t *bytes;
  size_t size;
} Buffer;

typedef union {
  struct {
    uint16_t distance : 11, extra : 5;
  };
  uint8_t bytes[2];
} Match;

enum { ESCAPE = 255, SHORTEST = 4, LONGEST = SHORTEST + 31, WINDOW = 2047 };

static Buffer find_matches(Buffer input) {
  static size_t seen[4096];
  Buffer output = {malloc(input.size), 0};
  for (size_t at = 0, length; at < input.size; at += length) {
    size_t earlier = 0;
    length = 0;
    if (at + LONGEST < input.size) {
      uint32_t start;
      memcpy(&start, input.bytes + at, sizeof start);
      size_t *slot = &seen[start * 2654435761u >> 20];
      earlier = *slot;
      *slot = at;
      while (earlier < at && at - earlier <= WINDOW && length < LONGEST &&
             input.bytes[earlier + length] == input.bytes[at + length])
        length++;
    }
    if (length < SHORTEST) {
      output.bytes[output.size++] = input.bytes[at];
      length = 1;
      continue;
    }
    Match match = {.distance = at - earlier, .extra = length - SHORTEST};
    output.bytes[output.size++] = ESCAPE;
    memcpy(output.bytes + output.size, match.bytes, 2);
    output.size += 2;
  }
  return output;
}

static Buffer expand_matches(Buffer input, size_t size) {
  uint8_t *start = malloc(size), *out = start;
  for (size_t at = 0; at < input.size; at++) {
    if (input.bytes[at] != ESCAPE) {
      *out++ = input.bytes[at];
      continue;
    }
    Match match = {.bytes = {input.bytes[at + 1], input.bytes[at + 2]}};
    for (int left = match.extra + SHORTEST; left > 0; left--, out++) *out = out[-match.distance];
    at += 2;
  }
  return (Buffer){start, out - start};
}

// The first 256 nodes are the leaves, and the last is the root.
static struct {
  long weight;
  short child[2], parent;
} tree[511];

static void build_tree(Buffer input) {
  for (size_t at = 0; at < input.size; at++) tree[input.bytes[at]].weight++;
  for (int node = 256; node < 511; node++)
    for (int side = 0; side < 2; side++) {
      int lightest = -1;
      for (int i = node - 1; i >= 0; i--)
        if (!tree[i].parent && (lightest < 0 || tree[i].weight <= tree[lightest].weight)) lightest = i;
      tree[node].child[side] = lightest;
      tree[node].weight += tree[lightest].weight;
      tree[lightest].parent = node;
    }
}

static void put_code(uint8_t *bytes, size_t *bit, int node) {
  int parent = tree[node].parent;
  if (!parent) return;
  put_code(bytes, bit, parent);
  bytes[*bit / 8] |= (tree[parent].child[1] == node) << *bit % 8;
  ++*bit;
}

static Buffer encode(Buffer input) {
  uint8_t *bytes = calloc(input.size + 1, 1);
  size_t bit = 0;
  for (size_t at = 0; at < input.size; at++) put_code(bytes, &bit, input.bytes[at]);
  return (Buffer){bytes, (bit + 7) / 8};
}

static Buffer decode(Buffer input, size_t size) {
  Buffer output = {malloc(size), 0};
  for (size_t bit = 0; output.size < size;) {
    int node = 510;
    for (; node > 255; bit++) node = tree[node].child[input.bytes[bit / 8] >> bit % 8 & 1];
    output.bytes[output.size++] = node;
  }
  return output;
}

int main(int argc, char **argv) {
  static const char words[][8] = {"the ", "cat ", "sat ", "on ", "a ", "mat. ", "zzzzzz ", "while ", "rain ", "fell\n"};
  size_t size = 3000 * (size_t)(argc > 1 ? atoi(argv[1]) : 1);
  Buffer text = {malloc(size + 8), 0};
  for (unsigned seed = 1; text.size < size; seed = seed * 69069 + 1) {
    const char *word = words[(seed >> 16) % 10];
    while (*word) text.bytes[text.size++] = *word++;
  }
  Buffer matched = find_matches(text);
  build_tree(matched);
  Buffer packed = encode(matched), unpacked = decode(packed, matched.size);
  Buffer restored = expand_matches(unpacked, text.size);
  assert(restored.size == text.size && memcmp(restored.bytes, text.bytes, text.size) == 0);
  printf("%zu -> %zu -> %zu bytes (%.1f%%)\n", text.size, matched.size, packed.size, 100.0f * packed.size / text.size);
  fwrite(restored.bytes + text.size - 60, 1, 60, stdout);
  printf("\nmiddle byte %#04x\n", packed.bytes[packed.size / 2]);
  return 0;
}
