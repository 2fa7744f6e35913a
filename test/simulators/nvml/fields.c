// nvmlDeviceGetFieldValues.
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

static const struct {
  unsigned id, type;
  const char *group, *key;
} PLAIN[] = {
    {82, U32, NULL, "memoryTemperature"},   {29, U32, "retiredPages", "corrected"},
    {30, U32, "retiredPages", "uncorrected"}, {31, U32, "retiredPages", "pending"},
    {91, U32, "nvlink", "links"},           {38, U64, "nvlink", "crcFlitErrors"},
    {45, U64, "nvlink", "crcDataErrors"},   {52, U64, "nvlink", "replayErrors"},
    {59, U64, "nvlink", "recoveryErrors"},  {160, U64, "nvlink", "eccErrors"},
};

static bool look_up(const handle *device, const value *gpu, field *wanted, double *found) {
  bool per_link_bytes = number_of(member(gpu, "nvlink"), "generation") >= 5;
  unsigned tx = per_link_bytes ? 202 : 138, rx = per_link_bytes ? 204 : 139;
  if (wanted->id == tx || wanted->id == rx) {
    double links = number_of(member(gpu, "nvlink"), "links");
    bool summed = wanted->scope == UINT32_MAX && !per_link_bytes;
    if (!summed && wanted->scope >= links) return false;
    if (!counter(device, gpu, wanted->id == tx ? NVLINK_TX_BYTES : NVLINK_RX_BYTES, found)) return false;
    *found /= (summed ? 1 : links) * (per_link_bytes ? 1 : 1024);
    wanted->type = U64;
    return true;
  }
  for (unsigned i = 0; i < sizeof PLAIN / sizeof *PLAIN; i++) {
    if (PLAIN[i].id != wanted->id) continue;
    const value *v = member(PLAIN[i].group ? member(gpu, PLAIN[i].group) : gpu, PLAIN[i].key);
    wanted->type = PLAIN[i].type;
    *found = number(v, 0);
    return v;
  }
  return false;
}

int nvmlDeviceGetFieldValues(handle *device, int count, field *fields) {
  DEVICE_CALL;
  for (field *wanted = fields; wanted < fields + count; wanted++) {
    double found = 0;
    wanted->code = look_up(device, gpu, wanted, &found) ? SUCCESS : NOT_SUPPORTED;
    wanted->timestamp_us = unix_microseconds();
    // The rest of the union is rubbish, as a careless reader should find out.
    wanted->u64 = UINT64_MAX;
    if (wanted->type == U32) wanted->u32 = found;
    if (wanted->type == U64) wanted->u64 = found;
  }
  return SUCCESS;
}
