// Counts made-up words in a chained hash table that grows, and ranks them with qsort.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Entry {
  struct Entry *next;
  uint32_t hash;
  int count;
  char word[];
} Entry;

typedef struct {
  Entry **buckets;
  size_t capacity, size;
} Table;

static uint32_t hash_of(const char *word) {
  uint32_t hash = 2166136261u;
  while (*word) hash = (hash ^ (unsigned char)*word++) * 16777619u;
  return hash;
}

static void grow(Table *table) {
  size_t capacity = table->capacity * 2 + 1;
  Entry **buckets = calloc(capacity, sizeof *buckets);
  for (size_t i = 0; i < table->capacity; i++) {
    for (Entry *entry = table->buckets[i], *next; entry; entry = next) {
      next = entry->next;
      entry->next = buckets[entry->hash % capacity];
      buckets[entry->hash % capacity] = entry;
    }
  }
  free(table->buckets);
  table->buckets = buckets;
  table->capacity = capacity;
}

static Entry **find(Table *table, const char *word, uint32_t hash) {
  Entry **link = &table->buckets[hash % table->capacity];
  while (*link && ((*link)->hash != hash || strcmp((*link)->word, word) != 0)) link = &(*link)->next;
  return link;
}

static void count_word(Table *table, const char *word) {
  if (table->size >= table->capacity) grow(table);
  uint32_t hash = hash_of(word);
  Entry **link = find(table, word, hash);
  if (!*link) {
    *link = malloc(sizeof(Entry) + strlen(word) + 1);
    **link = (Entry){.hash = hash};
    strcpy((*link)->word, word);
    table->size++;
  }
  (*link)->count++;
}

static void forget(Table *table, const char *word) {
  Entry **link = find(table, word, hash_of(word)), *entry = *link;
  if (!entry) return;
  *link = entry->next;
  free(entry);
  table->size--;
}

static unsigned pick(unsigned limit) {
  static uint64_t state = 88172645463325252u;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % limit;
}

static void make_word(char *word) {
  static const char *const syllables[] = {"ka", "lo", "mir", "en", "stu", "a", "vex", "or", "thi", "ul", "bra", "is"};
  word[0] = '\0';
  for (unsigned left = 1 + pick(5); left > 0; left--) strcat(word, syllables[pick(1 + pick(12))]);
}

static int by_rank(const void *left, const void *right) {
  const Entry *a = *(Entry *const *)left, *b = *(Entry *const *)right;
  return a->count != b->count ? b->count - a->count : strcmp(a->word, b->word);
}

int main(int argc, char **argv) {
  int words = 2000 * (argc > 1 ? atoi(argv[1]) : 1);
  Table table = {0};
  char word[24];
  for (int i = 0; i < words; i++) {
    make_word(word);
    if (i % 16 == 15 && strlen(word) > 6) forget(&table, word);
    else count_word(&table, word);
  }
  Entry **ranked = malloc(table.size * sizeof *ranked), **end = ranked;
  for (size_t i = 0; i < table.capacity; i++)
    for (Entry *entry = table.buckets[i]; entry; entry = entry->next) *end++ = entry;
  qsort(ranked, table.size, sizeof *ranked, by_rank);
  printf("%zu different words in %zu buckets\n", table.size, table.capacity);
  for (size_t i = 0; i < table.size; i = 2 * i + 1)
    printf("%6zu %-16s %6d %5.2f%%\n", i, ranked[i]->word, ranked[i]->count, 100.0 * ranked[i]->count / words);
  while (end > ranked) free(*--end);
  free(ranked);
  free(table.buckets);
  return 0;
}
