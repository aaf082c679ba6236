#include <stdio.h>
#define LIMIT 3

struct cart {
  int size;
};

typedef struct {
  int price;
} line_t;

/* Reads the file. */
static char **
load(const char *path) {
  return 0;
}
