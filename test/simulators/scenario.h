// The scenario of a simulated library: the file scenario.json beside it, which may be replaced while it runs.
// Every function accepts NULL for a value, so lookups can be chained.
#pragma once
#include <stdbool.h>

#pragma GCC visibility push(hidden)

typedef struct value value;

// The current scenario. The file is looked at no more than every 20 ms, and a reload frees the thread's earlier
// values, so call this once at the start of each exported function.
const value *scenario(void);

// The path of a file in the library's folder. It holds until the next call.
const char *beside_library(const char *name);

// NULL for what is missing or null.
const value *member(const value *object, const char *key);
const value *item(const value *array, unsigned index);
unsigned length(const value *array);

// True is 1 and false is 0.
double number(const value *v, double fallback);
const char *text(const value *v, const char *fallback);
bool text_is(const value *v, const char *expected);

double monotonic_seconds(void);
long long unix_microseconds(void);
void sleep_ms(double milliseconds);

// Never returns for the text "hang" or "segfault", and does nothing for anything else.
void act_out(const value *fault);

#pragma GCC visibility pop
