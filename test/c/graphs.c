// Shortest paths with a binary heap, and a spanning tree with union-find, on one random graph.
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int from, to, weight, next;
} Edge;

typedef struct {
  long distance;
  int vertex;
} Item;

static Edge *edges;
static int edge_count, edge_capacity, *first_edge;

static void add_edge(int from, int to, int weight) {
  if (edge_count == edge_capacity) {
    edge_capacity = edge_capacity * 3 / 2 + 4;
    edges = realloc(edges, edge_capacity * sizeof *edges);
  }
  edges[edge_count] = (Edge){from, to, weight, first_edge[from]};
  first_edge[from] = edge_count++;
}

static void push(Item *heap, int *size, Item item) {
  int at = (*size)++;
  for (; at > 0 && heap[(at - 1) / 2].distance > item.distance; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
  heap[at] = item;
}

static Item pop(Item *heap, int *size) {
  Item least = heap[0], last = heap[--*size];
  int at = 0;
  for (int child; (child = 2 * at + 1) < *size; at = child) {
    if (child + 1 < *size && heap[child + 1].distance < heap[child].distance) child++;
    if (heap[child].distance >= last.distance) break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  return least;
}

static void shortest_paths(int vertices, int source) {
  long *distances = malloc(vertices * sizeof *distances), total = 0, farthest = 0;
  bool *settled = calloc(vertices, sizeof *settled);
  Item *heap = malloc((edge_count + 1) * sizeof *heap);
  int size = 0, reached = 0;
  for (int v = 0; v < vertices; v++) distances[v] = LONG_MAX;
  push(heap, &size, (Item){distances[source] = 0, source});
  while (size > 0) {
    Item item = pop(heap, &size);
    if (settled[item.vertex]) continue;
    settled[item.vertex] = true;
    reached++;
    total += farthest = item.distance;
    for (int e = first_edge[item.vertex]; e >= 0; e = edges[e].next) {
      long through = item.distance + edges[e].weight;
      if (through < distances[edges[e].to]) push(heap, &size, (Item){distances[edges[e].to] = through, edges[e].to});
    }
  }
  printf("from %d: %d reached, farthest %ld, mean %g\n", source, reached, farthest, (double)total / reached);
  free(heap);
  free(settled);
  free(distances);
}

static int root_of(int *parents, int v) {
  while (parents[v] != v) v = parents[v] = parents[parents[v]];
  return v;
}

static int by_weight(const void *a, const void *b) { return ((const Edge *)a)->weight - ((const Edge *)b)->weight; }

static void spanning_tree(int vertices) {
  int *parents = malloc(vertices * sizeof *parents), parts = vertices;
  long long weight = 0;
  for (int v = 0; v < vertices; v++) parents[v] = v;
  qsort(edges, edge_count, sizeof *edges, by_weight);
  for (int e = 0; e < edge_count; e++) {
    int a = root_of(parents, edges[e].from), b = root_of(parents, edges[e].to);
    if (a == b) continue;
    parents[a] = b;
    weight += edges[e].weight;
    parts--;
  }
  printf("spanning forest of %d parts weighs %lld\n", parts, weight);
  free(parents);
}

static int pick(int limit) {
  static unsigned long state = 42;
  state = state * 6364136223846793005ul + 1;
  return (int)(state >> 33) % limit;
}

int main(int argc, char **argv) {
  int vertices = 200 * (argc > 1 ? atoi(argv[1]) : 1);
  first_edge = malloc(vertices * sizeof *first_edge);
  for (int v = 0; v < vertices; v++) first_edge[v] = -1;
  for (int e = 0; e < 4 * vertices; e++) {
    int from = pick(vertices), to = pick(vertices);
    add_edge(from, to, 1 + pick(1000));
  }
  for (int source = 0; source < 4; source++) shortest_paths(vertices, source);
  spanning_tree(vertices);
  free(edges);
  free(first_edge);
  return 0;
}
