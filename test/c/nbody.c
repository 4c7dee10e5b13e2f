// A cluster of bodies under gravity, by leapfrog steps. Vectors are passed and returned by value.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  double x, y, z;
} Vector;

typedef struct {
  Vector position, velocity;
  double mass;
} Body;

enum { COUNT = 12 };
static Body bodies[COUNT];
static const double softening = 0.01;

static Vector plus(Vector a, Vector b) { return (Vector){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vector minus(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vector times(Vector a, double k) { return (Vector){a.x * k, a.y * k, a.z * k}; }
static double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static double centred_random(void) {
  static unsigned long state = 7;
  state = state * 2862933555777941757ul + 3037000493ul;
  return state / 18446744073709551616.0 - 0.5;
}

static Vector random_vector(void) {
  Vector v;
  v.x = centred_random();
  v.y = centred_random();
  v.z = centred_random();
  return v;
}

static void kick(double time) {
  for (Body *a = bodies; a < bodies + COUNT; a++)
    for (Body *b = a + 1; b < bodies + COUNT; b++) {
      Vector apart = minus(b->position, a->position);
      double square = dot(apart, apart) + softening, pull = time / (square * sqrt(square));
      a->velocity = plus(a->velocity, times(apart, pull * b->mass));
      b->velocity = minus(b->velocity, times(apart, pull * a->mass));
    }
}

static void drift(double time) {
  for (int i = 0; i < COUNT; i++) bodies[i].position = plus(bodies[i].position, times(bodies[i].velocity, time));
}

static double energy(void) {
  double total = 0;
  for (int i = 0; i < COUNT; i++) {
    total += bodies[i].mass * dot(bodies[i].velocity, bodies[i].velocity) / 2;
    for (int j = 0; j < i; j++) {
      Vector apart = minus(bodies[i].position, bodies[j].position);
      total -= bodies[i].mass * bodies[j].mass / sqrt(dot(apart, apart) + softening);
    }
  }
  return total;
}

int main(int argc, char **argv) {
  int steps = 5 * (argc > 1 ? atoi(argv[1]) : 1);
  for (int i = 0; i < COUNT; i++) {
    bodies[i].position = times(random_vector(), 4);
    bodies[i].velocity = random_vector();
    bodies[i].mass = 1 + centred_random();
  }
  for (int report = 0; report < 4; report++) {
    Vector first = bodies[0].position;
    printf("energy %.15f, first body at (%+.9f, %+.9f, %+.9f)\n", energy(), first.x, first.y, first.z);
    for (int step = 0; step < steps; step++) {
      drift(0.0005);
      kick(0.001);
      drift(0.0005);
    }
  }
  printf("energy %.17g\n", energy());
  return 0;
}
