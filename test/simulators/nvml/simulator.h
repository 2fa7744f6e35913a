// A stand-in for libnvidia-ml.so.1. models.ts describes its scenario; a value left out is "not supported".
// With OLD_DRIVER it has only the symbols of driver 470.
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "scenario.h"

enum {
  SUCCESS = 0,
  UNINITIALIZED = 1,
  INVALID_ARGUMENT = 2,
  NOT_SUPPORTED = 3,
  NOT_FOUND = 6,
  INSUFFICIENT_SIZE = 7,
  TIMEOUT = 10,
  GPU_IS_LOST = 15,
  ARGUMENT_VERSION_MISMATCH = 25,
  // Not a code of NVML: the function returns SUCCESS at once, and leaves its outputs as they were.
  UNWRITTEN = -1,
};

enum { MAX_GPUS = 256, MIG_SLOTS = 7 };
#define MIB 1048576.0
#define VERSION(type, version) (sizeof(type) | (version) << 24)

typedef struct handle {
  unsigned index;
  // For a MIG device: its position in the GPU's list.
  bool is_mig;
  unsigned slot;
} handle;

#pragma GCC visibility push(hidden)
handle *handle_of(unsigned index, int slot);
int enter_library(const char *function, const value **root);
int enter_device(const char *function, const handle *device, const value **described);
void count_call(const char *function);
void spend_ms(const char *function, double milliseconds);
void take_time(const char *function, const value *root);
void lock_driver(bool locked);
unsigned link_state(const value *nvlink, unsigned link);
bool look_up_nvlink(const handle *device, const value *gpu, unsigned id, unsigned scope, double *found);
int copy_number(const value *v, double scale, unsigned *out);
int copy_text(const value *v, char *out, unsigned size);
bool counter(const handle *device, const value *gpu, unsigned which, double *total);
bool energy_of(const handle *device, const value *gpu, double *millijoules);
#pragma GCC visibility pop

enum { ENERGY_JOULES, NVLINK_TX_BYTES, NVLINK_RX_BYTES, COUNTERS };

// Each opens an exported function: it acts out any fault, and declares `root` or `gpu` (a GPU or a MIG device).
#define LIBRARY_CALL \
  const value *root; \
  for (int refusal = enter_library(__func__, &root); refusal;) return refusal == UNWRITTEN ? SUCCESS : refusal
#define DEVICE_CALL \
  const value *gpu; \
  for (int refusal = enter_device(__func__, device, &gpu); refusal;) return refusal == UNWRITTEN ? SUCCESS : refusal

static inline double number_of(const value *object, const char *key) { return number(member(object, key), 0); }

static inline bool lists_number(const value *list, double wanted) {
  for (unsigned i = 0; i < length(list); i++) {
    if (number(item(list, i), -1) == wanted) return true;
  }
  return false;
}
