// Draws shaded spheres as text, in single precision throughout.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef float Vector[3];

static const struct Sphere {
  Vector centre;
  float radius, mirror;
} spheres[] = {{{0, -101, 5}, 100, 0.2f}, {{-1.2f, 0, 5}, 1, 0.5f}, {{1.1f, -0.3f, 4}, 0.7f, 0}, {{0.4f, 1.1f, 7}, 1.3f, 0.3f}};

static float dot(const Vector a, const Vector b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void advance(Vector out, const Vector from, const Vector along, float distance) {
  for (int axis = 0; axis < 3; axis++) out[axis] = from[axis] + along[axis] * distance;
}

static void normalise(Vector v) {
  float length = sqrtf(dot(v, v));
  for (int axis = 0; axis < 3; axis++) v[axis] /= length;
}

static const struct Sphere *first_hit(const Vector origin, const Vector direction, float *nearest) {
  const struct Sphere *hit = NULL;
  *nearest = INFINITY;
  for (const struct Sphere *sphere = spheres; sphere != spheres + 4; sphere++) {
    Vector offset;
    advance(offset, sphere->centre, origin, -1);
    float along = dot(offset, direction);
    float square = along * along - dot(offset, offset) + sphere->radius * sphere->radius;
    if (square < 0) continue;
    float distance = along - sqrtf(square);
    if (distance > 1e-2f && distance < *nearest) *nearest = distance, hit = sphere;
  }
  return hit;
}

static float trace(const Vector origin, const Vector direction, int bounces) {
  static const Vector light = {-0.48f, 0.64f, -0.6f};
  float distance;
  const struct Sphere *sphere = first_hit(origin, direction, &distance);
  if (!sphere) return 0;
  Vector point, normal, reflected;
  advance(point, origin, direction, distance);
  advance(normal, point, sphere->centre, -1);
  normalise(normal);
  float shade = first_hit(point, light, &distance) ? 0.1f : fmaxf(0.1f, dot(normal, light));
  if (sphere == spheres && ((int)floorf(point[0]) + (int)floorf(point[2])) % 2) shade *= 0.5f;
  if (bounces == 0 || sphere->mirror == 0) return shade;
  advance(reflected, direction, normal, -2 * dot(direction, normal));
  return shade * (1 - sphere->mirror) + sphere->mirror * trace(point, reflected, bounces - 1);
}

int main(int argc, char **argv) {
  enum { WIDTH = 40, HEIGHT = 14 };
  int samples = argc > 1 ? atoi(argv[1]) : 1;
  float total = 0;
  for (int row = 0; row < HEIGHT; row++) {
    char line[WIDTH + 1] = "";
    for (int column = 0; column < WIDTH; column++) {
      float sum = 0;
      for (int sample = 0; sample < samples; sample++) {
        float shift = (float)sample / samples;
        Vector direction = {(column + shift) / WIDTH - 0.5f, 0.35f - 0.7f * (row + shift) / HEIGHT, 1};
        normalise(direction);
        sum += trace((Vector){0, 0.3f, 0}, direction, 3);
      }
      total += sum;
      line[column] = " .:-=+*#%@@"[(unsigned)(sum / samples * 10)];
    }
    puts(line);
  }
  unsigned bits;
  memcpy(&bits, &total, sizeof bits);
  printf("total light %.9g, bits %x\n", total, bits);
  return 0;
}
