// The routines of string.h, ctype.h and stdlib.h, on arguments that the compiler cannot see.
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *volatile texts[] = {"", "a", "abc", "abd", "banana band", "an", "\xff\x80", " ,a,,b c,"};
static const char *volatile numbers[] = {
    "", "  -12x", "+7", "0x1fG", "0x", "0777", "-", "zz", "9223372036854775807", "9223372036854775808",
    "-9223372036854775809", "18446744073709551615", "18446744073709551616", "-99999999999999999999999"};

static int sign(int n) { return (n > 0) - (n < 0); }
static long offset(const char *found, const char *text) { return found ? found - text : -1; }
static int by_value(const void *a, const void *b) { return *(const short *)a - *(const short *)b; }

static void strings(void) {
  for (size_t i = 0; i < COUNT(texts); i++)
    for (size_t j = 0; j < COUNT(texts); j++) {
      const char *a = texts[i], *b = texts[j];
      printf("%d %d %zu %zu %zu", sign(strcmp(a, b)), sign(strncmp(a, b, j)), strspn(a, b), strcspn(a, b), strnlen(a, j));
      printf(" %ld %ld %ld %ld %ld", offset(strstr(a, b), a), offset(strchr(a, *b), a), offset(strrchr(a, *b), a),
             offset(strpbrk(a, b), a), offset(memchr(a, *b, strlen(a)), a));
      char buffer[48], *copy = strdup(a), *part = strndup(a, j);
      memset(buffer, '#', sizeof buffer);
      strncpy(buffer, a, j);
      fwrite(buffer, 1, 9, stdout);
      printf(" %s %s", strncat(strcat(strcpy(buffer, a), b), a, j), part);
      for (char *token = strtok(copy, b); token; token = strtok(NULL, b)) printf(" <%s>", token);
      putchar('\n');
      free(copy);
      free(part);
    }
}

static void blocks(void) {
  uint32_t digest = 0;
  for (volatile int to = 0; to < 10; to++)
    for (volatile int from = 0; from < 10; from++)
      for (volatile int count = 0; count < 28; count += 1 + count / 8) {
        unsigned char bytes[40], other[40] = {0};
        for (int i = 0; i < 40; i++) bytes[i] = i * 37;
        memmove(bytes + to, bytes + from, count);
        memcpy(other + to, bytes + from, count);
        digest += sign(memcmp(bytes + to, other + to, count));
        memset(other + from, -to, count / 2 + to);
        for (int i = 0; i < 40; i++) digest = digest * 31 + bytes[i] + 7 * other[i];
      }
  printf("blocks %u\n", digest);
}

static void characters(void) {
  int (*volatile tests[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit,  isgraph,
                                  islower, isprint, ispunct, isspace, isupper, isxdigit};
  for (int c = EOF; c < 256; c++) {
    for (size_t i = 0; i < COUNT(tests); i++) putchar('0' + !!tests[i](c));
    printf(" %d %d %d %d\n", !!isalpha(c), !!ispunct(c), toupper(c), tolower(c));
  }
}

static void parsing(void) {
  for (size_t i = 0; i < COUNT(numbers); i++)
    for (const int *base = (const int[]){0, 2, 10, 16, 36, -1}; *base >= 0; base++) {
      char *end;
      long value = strtol(numbers[i], &end, *base);
      printf("%ld %td %llu\n", value, end - numbers[i], strtoull(numbers[i], NULL, *base));
    }
}

// Far more is allocated than the heap holds, so freed blocks must be used again.
static void heap(void) {
  unsigned char *held[16] = {0};
  size_t sizes[16] = {0}, intact = 0;
  for (int step = 0; step < 3000; step++) {
    int slot = rand() % 16;
    size_t size = 1 + rand() % (2 << step % 12);
    held[slot] = realloc(held[slot], size);
    if (sizes[slot]) intact += held[slot][(size < sizes[slot] ? size : sizes[slot]) - 1] == slot;
    memset(held[slot], slot, sizes[slot] = size);
    void *volatile large = malloc(1 << 20);
    intact += (uintptr_t)large % 16;
    free(large);
    unsigned char *volatile cleared = calloc(size, 1);
    intact += cleared[size - 1]++;
    free(cleared);
  }
  printf("intact %zu\n", intact);
}

static void sorting(void) {
  short items[101];
  srand(-5);
  for (size_t i = 0; i < COUNT(items); i++) items[i] = rand() % 300 - 150;
  qsort(items, COUNT(items), sizeof *items, by_value);
  for (short key = -150; key < 150; key++)
    if (bsearch(&key, items, COUNT(items), sizeof *items, by_value)) printf("%d ", key);
}

int main(void) {
  strings(), blocks(), characters(), parsing(), heap(), sorting();
  exit(300);
}
