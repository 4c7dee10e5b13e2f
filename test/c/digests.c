// SHA-256, CRC-32, Adler-32 and Base64 of one buffer: rotations, bytes and unsigned arithmetic.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>

static uint32_t round_constants[64], initial_state[8];

static uint32_t fraction_bits(double x) { return (uint32_t)((x - floor(x)) * 4294967296.0); }

static double cube_root(double x) {
  double root = x;
  for (int i = 0; i < 40; i++) root = (2 * root + x / (root * root)) / 3;
  return root;
}

// The constants of SHA-256 are the fractions of the roots of the first primes.
static void derive_constants(void) {
  for (int found = 0, n = 2; found < 64; n++) {
    int divisor = 2;
    while (n % divisor != 0) divisor++;
    if (divisor < n) continue;
    if (found < 8) initial_state[found] = fraction_bits(sqrt(n));
    round_constants[found++] = fraction_bits(cube_root(n));
  }
}

static uint32_t rotate(uint32_t x, int n) { return x >> n | x << (32 - n); }

static void compress(uint32_t state[8], const uint8_t *block) {
  uint32_t w[64];
  for (int i = 0; i < 16; i++, block += 4) w[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
  for (int i = 16; i < 64; i++) {
    uint32_t early = w[i - 15], late = w[i - 2];
    w[i] = w[i - 16] + w[i - 7] + (rotate(early, 7) ^ rotate(early, 18) ^ early >> 3) +
           (rotate(late, 17) ^ rotate(late, 19) ^ late >> 10);
  }
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
  uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
  for (int i = 0; i < 64; i++) {
    uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + round_constants[i] + w[i];
    uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
  }
  const uint32_t result[8] = {a, b, c, d, e, f, g, h};
  for (int i = 0; i < 8; i++) state[i] += result[i];
}

static void print_sha256(const void *data, size_t size) {
  uint32_t state[8];
  uint8_t tail[128] = {0};
  memcpy(state, initial_state, sizeof state);
  size_t whole = size / 64 * 64, padded = size - whole < 56 ? 64 : 128;
  for (size_t at = 0; at < whole; at += 64) compress(state, (const uint8_t *)data + at);
  memcpy(tail, (const uint8_t *)data + whole, size - whole);
  tail[size - whole] = 0x80;
  for (int i = 0; i < 8; i++) tail[padded - 1 - i] = (uint8_t)(size * 8 >> 8 * i);
  for (size_t at = 0; at < padded; at += 64) compress(state, tail + at);
  for (int i = 0; i < 8; i++) printf("%08x", state[i]);
  putchar('\n');
}

static uint32_t crc32(const uint8_t *data, size_t size) {
  uint32_t table[256], crc = UINT32_MAX;
  for (uint32_t i = 0; i < 256; i++) {
    table[i] = i;
    for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (-(table[i] & 1) & 0xEDB88320u);
  }
  while (size--) crc = table[(crc ^ *data++) & 255] ^ crc >> 8;
  return ~crc;
}

static uint32_t adler32(const uint8_t *data, size_t size) {
  uint16_t low = 1, high = 0;
  for (size_t i = 0; i < size; i++) {
    low = (low + data[i]) % 65521;
    high = (high + low) % 65521;
  }
  return (uint32_t)high << 16 | low;
}

static char *base64(const uint8_t *data, size_t size) {
  static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char *text = malloc(size / 3 * 4 + 1), *out = text;
  for (; size >= 3; size -= 3, data += 3) {
    uint32_t group = data[0] << 16 | data[1] << 8 | data[2];
    for (int shift = 18; shift >= 0; shift -= 6) *out++ = alphabet[group >> shift & 63];
  }
  *out = '\0';
  return text;
}

int main(int argc, char **argv) {
  size_t size = 3000 * (size_t)(argc > 1 ? atoi(argv[1]) : 1);
  uint8_t *data = malloc(size);
  for (size_t i = 0; i < size; i++) data[i] = (uint8_t)(i * i / 7 + (i >> 5));
  derive_constants();
  print_sha256("abc", 3);
  print_sha256(data, size);
  printf("crc %#010x, adler %u\n", crc32(data, size), adler32(data, size));
  char *text = base64(data, size);
  printf("%.48s...%s\n", text, text + strlen(text) - 12);
  free(text);
  free(data);
  return 0;
}
