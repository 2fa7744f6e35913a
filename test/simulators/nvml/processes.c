// Process lists and per-process utilization.
#include "simulator.h"

typedef struct {
  unsigned pid;
  uint64_t bytes;
  unsigned gpu_instance, compute_instance;
} process_info;

// Adds the processes of one GPU or MIG device, and counts those that do not fit.
static void add(const value *owner, const char *kind, process_info *out, unsigned room, unsigned *count) {
  const value *processes = member(owner, "processes");
  for (unsigned i = 0; i < length(processes); i++) {
    const value *process = item(processes, i), *memory = member(process, "memoryMiB");
    if (!strstr(text(member(process, "kind"), "compute"), kind) || (*count)++ >= room) continue;
    out[*count - 1] = (process_info){
        .pid = number_of(process, "pid"),
        .bytes = memory ? (uint64_t)(number(memory, 0) * MIB) : UINT64_MAX,
        .gpu_instance = number(member(owner, "gpuInstance"), UINT32_MAX),
        .compute_instance = number(member(owner, "computeInstance"), UINT32_MAX),
    };
  }
}

#define LIST(function, kind) \
  int function(handle *device, unsigned *count, process_info *out) { \
    DEVICE_CALL; \
    unsigned room = out ? *count : 0; \
    const value *mig = member(gpu, "mig"); \
    *count = 0; \
    add(gpu, kind, out, room, count); \
    for (unsigned slot = 0; slot < length(mig); slot++) add(item(mig, slot), kind, out, room, count); \
    return *count > room ? INSUFFICIENT_SIZE : SUCCESS; \
  }

LIST(nvmlDeviceGetComputeRunningProcesses_v2, "compute")
LIST(nvmlDeviceGetGraphicsRunningProcesses_v2, "graphics")
LIST(nvmlDeviceGetMPSComputeRunningProcesses_v2, "mps")
#ifndef OLD_DRIVER
LIST(nvmlDeviceGetComputeRunningProcesses_v3, "compute")
LIST(nvmlDeviceGetGraphicsRunningProcesses_v3, "graphics")
LIST(nvmlDeviceGetMPSComputeRunningProcesses_v3, "mps")
#endif

typedef struct {
  unsigned pid;
  uint64_t timestamp_us;
  unsigned sm, memory, encoder, decoder;
} process_sample;

int nvmlDeviceGetProcessUtilization(handle *device, process_sample *out, unsigned *count, uint64_t last_seen_us) {
  DEVICE_CALL;
  if (device->is_mig || member(gpu, "mig")) return NOT_SUPPORTED;
  uint64_t now = unix_microseconds();
  const value *processes = member(gpu, "processes");
  unsigned room = out ? *count : 0;
  *count = 0;
  for (unsigned i = 0; i < length(processes) && now > last_seen_us; i++) {
    const value *process = item(processes, i);
    process_sample sample = {
        .pid = number_of(process, "pid"),
        .timestamp_us = now,
        .sm = number_of(process, "smPercent"),
        .encoder = number_of(process, "encoderPercent"),
        .decoder = number_of(process, "decoderPercent"),
    };
    if ((sample.sm || sample.encoder || sample.decoder) && (*count)++ < room) out[*count - 1] = sample;
  }
  return *count == 0 ? NOT_FOUND : *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

#ifndef OLD_DRIVER
typedef struct {
  uint64_t timestamp_us;
  unsigned pid, sm, memory, encoder, decoder, jpeg, ofa;
} process_use;

typedef struct {
  unsigned version, count;
  uint64_t last_seen_us;
  process_use *items;
} process_uses;

int nvmlDeviceGetProcessesUtilizationInfo(handle *device, process_uses *out) {
  DEVICE_CALL;
  if (out->version != VERSION(process_uses, 1)) return ARGUMENT_VERSION_MISMATCH;
  if (device->is_mig || member(gpu, "mig")) return NOT_SUPPORTED;
  uint64_t now = unix_microseconds();
  const value *processes = member(gpu, "processes");
  unsigned room = out->items ? out->count : 0;
  out->count = 0;
  for (unsigned i = 0; i < length(processes) && now > out->last_seen_us; i++) {
    const value *process = item(processes, i);
    process_use use = {
        .timestamp_us = now,
        .pid = number_of(process, "pid"),
        .sm = number_of(process, "smPercent"),
        .encoder = number_of(process, "encoderPercent"),
        .decoder = number_of(process, "decoderPercent"),
    };
    if ((use.sm || use.encoder || use.decoder) && out->count++ < room) out->items[out->count - 1] = use;
  }
  return out->count == 0 ? NOT_FOUND : out->count > room ? INSUFFICIENT_SIZE : SUCCESS;
}
#endif
