// Random insertions and removals in an AVL tree, with its invariants checked as it goes.
#include <stdio.h>
#include <stdlib.h>

typedef struct Node {
  struct Node *child[2];
  int key;
  short visits;
  signed char height;
} Node;

static int height(const Node *node) { return node ? node->height : 0; }

static void measure(Node *node) {
  int left = height(node->child[0]), right = height(node->child[1]);
  node->height = 1 + (left > right ? left : right);
}

static Node *raise_child(Node *node, int side) {
  Node *risen = node->child[side];
  node->child[side] = risen->child[!side];
  risen->child[!side] = node;
  measure(node);
  measure(risen);
  return risen;
}

static Node *balance(Node *node) {
  measure(node);
  int lean = height(node->child[1]) - height(node->child[0]);
  if (abs(lean) < 2) return node;
  int side = lean > 0;
  Node *heavy = node->child[side];
  if (height(heavy->child[!side]) > height(heavy->child[side])) node->child[side] = raise_child(heavy, !side);
  return raise_child(node, side);
}

static Node *insert(Node *node, int key) {
  if (!node) {
    node = malloc(sizeof *node);
    *node = (Node){.key = key, .height = 1};
    return node;
  }
  if (key == node->key) node->visits = (node->visits + 1) % 1000;
  else node->child[key > node->key] = insert(node->child[key > node->key], key);
  return balance(node);
}

static Node *erase(Node *node, int key) {
  if (!node) return NULL;
  if (key != node->key) {
    node->child[key > node->key] = erase(node->child[key > node->key], key);
  } else if (node->child[0] && node->child[1]) {
    Node *next = node->child[1];
    while (next->child[0]) next = next->child[0];
    node->key = next->key;
    node->visits = next->visits;
    node->child[1] = erase(node->child[1], next->key);
  } else {
    Node *only = node->child[node->child[0] == NULL];
    free(node);
    return only;
  }
  return balance(node);
}

typedef struct {
  long nodes, visits;
  int last;
  unsigned digest;
} Summary;

static void walk(const Node *node, Summary *summary) {
  if (!node) return;
  walk(node->child[0], summary);
  if (node->key <= summary->last || abs(height(node->child[0]) - height(node->child[1])) > 1) exit(1);
  summary->nodes++;
  summary->visits += node->visits;
  summary->last = node->key;
  summary->digest = summary->digest * 33 ^ (unsigned)node->key;
  walk(node->child[1], summary);
}

int main(int argc, char **argv) {
  int steps = 400 * (argc > 1 ? atoi(argv[1]) : 1);
  unsigned state = 12345;
  Node *root = NULL;
  for (int round = 0; round < 5; round++) {
    for (int i = 0; i < steps; i++) {
      state = state * 1664525u + 1013904223u;
      int key = (int)((state >> 8) % (unsigned)steps) - steps / 2;
      root = (int)(state >> 29) > round ? insert(root, key) : erase(root, key);
    }
    Summary summary = {.last = -steps};
    walk(root, &summary);
    printf("round %d: %ld nodes, height %d, %ld repeats, digest %08X\n", round, summary.nodes, height(root),
           summary.visits, summary.digest);
  }
  while (root) root = erase(root, root->key);
  return 0;
}
