// What a call costs: its latency, the driver's global lock, and a tally that all processes share.
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "simulator.h"

// index.ts makes the file and reads it.
enum { TALLY_ROWS = 256 };
typedef struct {
  char function[64];
  uint64_t calls, nanoseconds;
} tally_row;

// Each thread opens the file itself, since a lock belongs to an open file and not to a process.
static int tally_file(void) {
  static __thread int file = -1;
  if (file < 0) file = open(beside_library("calls"), O_RDWR | O_CLOEXEC);
  return file;
}

void lock_driver(bool locked) { flock(tally_file(), locked ? LOCK_EX : LOCK_UN); }

static tally_row *row_of(const char *function) {
  static tally_row *rows, unshared;
  if (!rows) rows = mmap(NULL, TALLY_ROWS * sizeof *rows, PROT_READ | PROT_WRITE, MAP_SHARED, tally_file(), 0);
  if (rows == MAP_FAILED) return &unshared;
  unsigned at = 0;
  for (const char *letter = function; *letter; letter++) at = at * 31 + *letter;
  for (;; at++) {
    tally_row *row = &rows[at % TALLY_ROWS];
    if (!row->function[0]) snprintf(row->function, sizeof row->function, "%s", function);
    if (!strcmp(row->function, function)) return row;
  }
}

void count_call(const char *function) { __atomic_add_fetch(&row_of(function)->calls, 1, __ATOMIC_RELAXED); }

// The tally gets the time that was asked for, so that a busy machine does not change it.
void spend_ms(const char *function, double milliseconds) {
  if (milliseconds <= 0) return;
  __atomic_add_fetch(&row_of(function)->nanoseconds, (uint64_t)(milliseconds * 1e6), __ATOMIC_RELAXED);
  sleep_ms(milliseconds);
}

void take_time(const char *function, const value *root) {
  const value *latencies = member(root, "latencyMs");
  lock_driver(true);
  spend_ms(function, number(member(latencies, function), number_of(latencies, "default")));
  lock_driver(false);
}
