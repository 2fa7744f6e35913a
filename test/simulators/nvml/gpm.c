// GPM. A sample holds what it was taken of and when; the metrics are the scenario's current figures.
#include <stdlib.h>

#include "simulator.h"

#ifndef OLD_DRIVER
typedef struct {
  handle *device;
  double taken_at;
} sample;

typedef struct {
  unsigned id, code;
  double value;
  char *short_name, *long_name, *unit;
} metric;

typedef struct {
  unsigned version, count;
  sample *older, *newer;
  metric metrics[];
} metrics_request;

static const char *LANES[] = {
    [1] = "graphics", [2] = "sm",    [3] = "occupancy", [4] = "int",   [5] = "tensor",
    [10] = "dram",    [11] = "fp64", [12] = "fp32",     [13] = "fp16",
};

// Seven decoders, seven JPEG engines and one OFA, as on an H100.
static const value *look_up(const value *gpu, unsigned id) {
  if (id < sizeof LANES / sizeof *LANES) return LANES[id] ? member(member(gpu, "lanes"), LANES[id]) : NULL;
  if (id == 20 || id == 21) return member(gpu, id == 20 ? "pcieTxMiBps" : "pcieRxMiBps");
  if (id == 60 || id == 61) return member(member(gpu, "nvlink"), id == 60 ? "rxMiBps" : "txMiBps");
  if (id >= 30 && id < 37) return member(gpu, "decoderPercent");
  if (id >= 40 && id < 47) return member(gpu, "jpegPercent");
  return id == 50 ? member(gpu, "ofaPercent") : NULL;
}

int nvmlGpmQueryDeviceSupport(handle *device, unsigned support[2]) {
  DEVICE_CALL;
  support[1] = number_of(gpu, "gpm");
  return support[0] == 1 ? SUCCESS : ARGUMENT_VERSION_MISMATCH;
}

int nvmlGpmSampleAlloc(sample **out) {
  LIBRARY_CALL;
  *out = calloc(1, sizeof **out);
  return SUCCESS;
}

int nvmlGpmSampleFree(sample *taken) {
  free(taken);
  return SUCCESS;
}

int nvmlGpmSampleGet(handle *device, sample *out) {
  DEVICE_CALL;
  if (!number_of(gpu, "gpm") || member(gpu, "mig")) return NOT_SUPPORTED;
  *out = (sample){device, monotonic_seconds()};
  return SUCCESS;
}

int nvmlGpmMigSampleGet(handle *device, unsigned gpu_instance, sample *out) {
  DEVICE_CALL;
  if (!number_of(gpu, "gpm")) return NOT_SUPPORTED;
  const value *mig = member(gpu, "mig");
  for (unsigned slot = 0; slot < length(mig); slot++) {
    if (number(member(item(mig, slot), "gpuInstance"), -1) != gpu_instance) continue;
    *out = (sample){handle_of(device->index, slot), monotonic_seconds()};
    return SUCCESS;
  }
  return INVALID_ARGUMENT;
}

int nvmlGpmMetricsGet(metrics_request *request) {
  if (request->version != 1) return ARGUMENT_VERSION_MISMATCH;
  const sample *older = request->older, *newer = request->newer;
  if (!older || !newer || older->device != newer->device) return INVALID_ARGUMENT;
  if (newer->taken_at - older->taken_at <= 0.1) return INVALID_ARGUMENT;
  const handle *device = newer->device;
  DEVICE_CALL;
  for (metric *wanted = request->metrics; wanted < request->metrics + request->count; wanted++) {
    const value *found = look_up(gpu, wanted->id);
    wanted->code = found ? SUCCESS : NOT_SUPPORTED;
    wanted->value = text_is(found, "NaN") ? __builtin_nan("") : number(found, 0);
  }
  return SUCCESS;
}
#endif
