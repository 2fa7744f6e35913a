#define _GNU_SOURCE
#include "scenario.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct value {
  enum { NOTHING, NUMBER, TEXT, LIST } kind;
  const char *key, *text;
  double number;
  value *items;
  unsigned count;
};

static void release(value *v) {
  for (unsigned i = 0; i < v->count; i++) release(&v->items[i]);
  free(v->items);
}

static char *skip(char *at) { return at + strspn(at, " \t\r\n,:"); }

// Unescapes in place. \u escapes stand for one byte, which is all that JSON.stringify uses them for.
static char *parse_text(char *at, const char **out) {
  char *to = ++at;
  *out = to;
  while (*at && *at != '"') {
    char c = *at++;
    if (c == '\\') {
      static const char escapes[] = "n\nt\tr\rb\bf\f";
      c = *at++;
      const char *escape = strchr(escapes, c);
      if (escape) {
        c = escape[1];
      } else if (c == 'u') {
        sscanf(at + 2, "%2hhx", (unsigned char *)&c);
        at += 4;
      }
    }
    *to++ = c;
  }
  if (*at) at++;
  *to = 0;
  return at;
}

static char *parse(char *at, value *v) {
  at = skip(at);
  if (*at == '"') {
    v->kind = TEXT;
    return parse_text(at, &v->text);
  }
  if (*at != '{' && *at != '[') {
    v->kind = *at == 'n' ? NOTHING : NUMBER;
    v->number = *at == 't' ? 1 : strtod(at, NULL);
    return at + strcspn(at, ",]}");
  }
  bool keyed = *at == '{';
  v->kind = LIST;
  for (at = skip(at + 1); *at && *at != '}' && *at != ']'; at = skip(at)) {
    if (v->count % 8 == 0) v->items = realloc(v->items, (v->count + 8) * sizeof(value));
    value *next = memset(&v->items[v->count++], 0, sizeof(value));
    at = parse(keyed ? parse_text(at, &next->key) : at, next);
  }
  return *at ? at + 1 : at;
}

const char *beside_library(const char *name) {
  static __thread char path[PATH_MAX];
  static __thread const char *library_path;
  Dl_info library;
  if (!library_path && dladdr(beside_library, &library)) library_path = library.dli_fname;
  snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(library_path, '/') - library_path), library_path, name);
  return path;
}

static const char *scenario_path(void) { return beside_library("scenario.json"); }

const value *scenario(void) {
  // Each thread has its own copy, so that one which wakes from a long call still has the values that it began with.
  static __thread value root;
  static __thread char *source;
  static __thread struct stat loaded;
  static __thread double looked_at = -1;

  double now = monotonic_seconds();
  if (now - looked_at < 0.02) return &root;
  looked_at = now;
  struct stat seen;
  if (stat(scenario_path(), &seen) != 0) return &root;
  if (seen.st_ino == loaded.st_ino && !memcmp(&seen.st_mtim, &loaded.st_mtim, sizeof seen.st_mtim)) return &root;

  FILE *file = fopen(scenario_path(), "re");
  if (!file) return &root;
  fstat(fileno(file), &loaded);
  release(&root);
  root = (value){0};
  source = realloc(source, loaded.st_size + 1);
  source[fread(source, 1, loaded.st_size, file)] = 0;
  fclose(file);
  parse(source, &root);
  return &root;
}

const value *member(const value *object, const char *key) {
  for (unsigned i = 0; i < length(object); i++) {
    const char *name = object->items[i].key;
    if (name && *name == *key && !strcmp(name, key)) return item(object, i);
  }
  return NULL;
}

const value *item(const value *array, unsigned index) {
  return index < length(array) && array->items[index].kind != NOTHING ? &array->items[index] : NULL;
}

unsigned length(const value *array) { return array ? array->count : 0; }
double number(const value *v, double fallback) { return v && v->kind == NUMBER ? v->number : fallback; }
const char *text(const value *v, const char *fallback) { return v && v->kind == TEXT ? v->text : fallback; }
bool text_is(const value *v, const char *expected) { return v && v->kind == TEXT && !strcmp(v->text, expected); }

double monotonic_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

long long unix_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

void sleep_ms(double milliseconds) {
  if (milliseconds > 0) usleep(milliseconds * 1000);
}

void act_out(const value *fault) {
  if (text_is(fault, "segfault")) *(volatile int *)8 = 0;
  while (text_is(fault, "hang")) pause();
}
