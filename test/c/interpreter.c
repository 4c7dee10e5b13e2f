// Compiles a tiny language to bytecode by recursive descent, and runs it on a stack machine.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum Opcode { PUSH, LOAD, STORE, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, LESS, EQUAL, JUMP, UNLESS, PRINT, HALT };

typedef struct {
  unsigned char opcode;
  union {
    int number;
    unsigned short target;
    char variable;
  };
} Instruction;

static Instruction code[512];
static int length;
static const char *cursor;

static Instruction *emit(enum Opcode opcode) {
  code[length].opcode = opcode;
  return &code[length++];
}

static int accept(const char *token) {
  while (isspace((unsigned char)*cursor)) cursor++;
  if (strncmp(cursor, token, strlen(token)) != 0) return 0;
  cursor += strlen(token);
  return 1;
}

static void expect(const char *token) {
  if (accept(token)) return;
  printf("expected %s at \"%.10s\"\n", token, cursor);
  exit(0);
}

static void expression(int level);

static void operand(void) {
  if (accept("(")) {
    expression(0);
    expect(")");
  } else if (isdigit((unsigned char)*cursor)) {
    char *end;
    emit(PUSH)->number = (int)strtol(cursor, &end, 0);
    cursor = end;
  } else {
    emit(LOAD)->variable = *cursor++;
  }
}

static void expression(int level) {
  static const struct {
    char token[3];
    int level;
    enum Opcode opcode;
  } operators[] = {{"<", 0, LESS},     {"==", 0, EQUAL}, {"+", 1, ADD},      {"-", 1, SUBTRACT},
                   {"*", 2, MULTIPLY}, {"/", 2, DIVIDE}, {"%", 2, REMAINDER}};
  operand();
  for (int i = 0; i < 7; i++) {
    if (operators[i].level < level || !accept(operators[i].token)) continue;
    expression(operators[i].level + 1);
    emit(operators[i].opcode);
    i = -1;
  }
}

static void statement(void) {
  int start = length, loops = accept("while");
  if (loops || accept("if")) {
    expression(0);
    Instruction *skip = emit(UNLESS);
    expect("{");
    while (!accept("}")) statement();
    if (loops) emit(JUMP)->target = start;
    skip->target = length;
  } else if (accept("print")) {
    expression(0);
    emit(PRINT);
    expect(";");
  } else {
    char variable = *cursor++;
    expect("=");
    expression(0);
    emit(STORE)->variable = variable;
    expect(";");
  }
}

static long run(long limit) {
  long variables[26] = {['n' - 'a'] = limit}, stack[32], *top = stack, steps = 0;
  for (const Instruction *next = code;; steps++) {
    Instruction now = *next++;
    switch (now.opcode) {
      case PUSH: *++top = now.number; break;
      case LOAD: *++top = variables[now.variable - 'a']; break;
      case STORE: variables[now.variable - 'a'] = *top--; break;
      case ADD: top--, top[0] += top[1]; break;
      case SUBTRACT: top--, top[0] -= top[1]; break;
      case MULTIPLY: top--, top[0] *= top[1]; break;
      case DIVIDE: top--, top[0] /= top[1]; break;
      case REMAINDER: top--, top[0] %= top[1]; break;
      case LESS: top--, top[0] = top[0] < top[1]; break;
      case EQUAL: top--, top[0] = top[0] == top[1]; break;
      case JUMP: next = code + now.target; break;
      case UNLESS: next = *top-- ? next : code + now.target; break;
      case PRINT: printf("%ld\n", *top--); break;
      default: return steps;
    }
  }
}

static const char *const programs[] = {
    // The longest Collatz chain below n.
    "i = 1; while i < n { x = i; s = 0;"
    "  while 1 < x { o = x % 2; if o { x = 3 * x + 1; } if o == 0 { x = x / 2; } s = s + 1; }"
    "  if b < s { b = s; w = i; } i = i + 1; } print w; print b;",
    // The number and the sum of the primes below 4n.
    "i = 2; while i < n * 4 { p = 1; d = 2; while (d * d < i + 1) * p { p = 0 < i % d; d = d + 1; }"
    "  c = c + p; t = t - i * p; i = i + 1; } print c; print t / 0x10; print t % 010;",
    // A syntax error, which ends the run.
    "print (1 + 2;",
};

int main(int argc, char **argv) {
  long limit = 30 * (argc > 1 ? atol(argv[1]) : 1);
  for (int i = 0; i < 3; i++) {
    length = 0;
    for (cursor = programs[i]; *cursor;) statement();
    emit(HALT);
    printf("%d instructions ran %ld steps\n", length, run(limit));
  }
  return 0;
}
