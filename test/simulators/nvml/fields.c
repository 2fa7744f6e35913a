// nvmlDeviceGetFieldValues.
#include <stdio.h>

#include "simulator.h"

enum { U32 = 1, U64 = 3 };

typedef struct {
  unsigned id, scope;
  int64_t timestamp_us, latency_us;
  unsigned type, code;
  union {
    uint32_t u32;
    uint64_t u64;
  };
} field;

// Fields that are one figure of the scenario, times `scale`. Driver 470 knows none above 160.
static const struct {
  unsigned id, type;
  const char *group, *key;
  double scale;
} PLAIN[] = {
    {3, U64, "ecc", "corrected", 1},
    {4, U64, "ecc", "uncorrected", 1},
    {5, U64, "lifetimeEcc", "corrected", 1},
    {6, U64, "lifetimeEcc", "uncorrected", 1},
    {29, U32, "retiredPages", "corrected", 1},
    {30, U32, "retiredPages", "uncorrected", 1},
    {31, U32, "retiredPages", "pending", 1},
    {77, U64, "extras", "boardLimitNs", 1},
    {78, U64, "extras", "lowUtilizationNs", 1},
    {79, U64, "extras", "reliabilityNs", 1},
    {82, U32, NULL, "memoryTemperature", 1},
    {91, U32, "nvlink", "links", 1},
    {94, U32, NULL, "pcieReplays", 1},
    {186, U32, NULL, "powerWatts", 1000},
    {190, U32, NULL, "powerLimitWatts", 1000},
    {230, U32, NULL, "recoveryAction", 1},
};

static bool is_known(unsigned id) {
#ifdef OLD_DRIVER
  if (id > 160) return false;
#endif
  return true;
}

static bool look_up(const handle *device, const value *gpu, field *wanted, double *found) {
  wanted->type = U64;
  if (wanted->id == 83) return energy_of(device, gpu, found);
  if (look_up_nvlink(device, gpu, wanted->id, wanted->scope, found)) return true;
  for (unsigned i = 0; i < sizeof PLAIN / sizeof *PLAIN; i++) {
    if (PLAIN[i].id != wanted->id) continue;
    const value *v = member(PLAIN[i].group ? member(gpu, PLAIN[i].group) : gpu, PLAIN[i].key);
    wanted->type = PLAIN[i].type;
    *found = number(v, 0) * PLAIN[i].scale + 0.5;
    return v;
  }
  return false;
}

int nvmlDeviceGetFieldValues(handle *device, int count, field *fields) {
  DEVICE_CALL;
  for (field *wanted = fields; wanted < fields + count; wanted++) {
    double found = 0;
    char id[12];
    snprintf(id, sizeof id, "%u", wanted->id);
    wanted->code = is_known(wanted->id) ? number_of(member(gpu, "fieldErrors"), id) : INVALID_ARGUMENT;
    if (!wanted->code && !look_up(device, gpu, wanted, &found)) wanted->code = NOT_SUPPORTED;
    wanted->timestamp_us = unix_microseconds();
    // The rest of the union is rubbish, as a careless reader should find out.
    wanted->u64 = UINT64_MAX;
    if (wanted->type == U32) wanted->u32 = found;
    if (wanted->type == U64) wanted->u64 = found;
  }
  return SUCCESS;
}
