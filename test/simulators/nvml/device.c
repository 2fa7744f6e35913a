// Identity and plain readings.
#include <stdio.h>

#include "simulator.h"

#define TEXT(function, key) \
  int function(handle *device, char *out, unsigned size) { \
    DEVICE_CALL; \
    return copy_text(member(gpu, key), out, size); \
  }
#define NUMBER(function, key, scale) \
  int function(handle *device, unsigned *out) { \
    DEVICE_CALL; \
    return copy_number(member(gpu, key), scale, out); \
  }
#define NUMBER_BY_KIND(function, ...) \
  int function(handle *device, unsigned kind, unsigned *out) { \
    DEVICE_CALL; \
    static const char *keys[] = {__VA_ARGS__}; \
    return kind < sizeof keys / sizeof *keys ? copy_number(member(gpu, keys[kind]), 1, out) : INVALID_ARGUMENT; \
  }
#define MEDIA(function, key) \
  int function(handle *device, unsigned *out, unsigned *period_us) { \
    DEVICE_CALL; \
    *period_us = 167000; \
    return member(gpu, "mig") ? NOT_SUPPORTED : copy_number(member(gpu, key), 1, out); \
  }
#define REASONS(function) \
  int function(handle *device, uint64_t *out) { \
    DEVICE_CALL; \
    *out = number_of(gpu, "throttleMask"); \
    return member(gpu, "throttleMask") ? SUCCESS : NOT_SUPPORTED; \
  }

TEXT(nvmlDeviceGetUUID, "uuid")
TEXT(nvmlDeviceGetName, "name")
TEXT(nvmlDeviceGetSerial, "serial")
TEXT(nvmlDeviceGetVbiosVersion, "vbios")
NUMBER(nvmlDeviceGetMinorNumber, "minor", 1)
NUMBER(nvmlDeviceGetArchitecture, "architecture", 1)
NUMBER(nvmlDeviceGetVirtualizationMode, "virtualization", 1)
NUMBER(nvmlDeviceGetPowerUsage, member(gpu, "sensorWatts") ? "sensorWatts" : "powerWatts", 1000)
NUMBER(nvmlDeviceGetEnforcedPowerLimit, "powerLimitWatts", 1000)
NUMBER(nvmlDeviceGetPowerManagementLimit, "powerLimitWatts", 1000)
NUMBER(nvmlDeviceGetPerformanceState, "performanceState", 1)
NUMBER(nvmlDeviceGetFanSpeed, "fanPercent", 1)
NUMBER(nvmlDeviceGetCurrPcieLinkGeneration, "pcieGeneration", 1)
NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, "pcieMaxGeneration", 1)
NUMBER(nvmlDeviceGetCurrPcieLinkWidth, "pcieWidth", 1)
NUMBER(nvmlDeviceGetMaxPcieLinkWidth, "pcieMaxWidth", 1)
NUMBER(nvmlDeviceGetPcieReplayCounter, "pcieReplays", 1)
NUMBER(nvmlDeviceGetGpuInstanceId, "gpuInstance", 1)
NUMBER(nvmlDeviceGetComputeInstanceId, "computeInstance", 1)
NUMBER_BY_KIND(nvmlDeviceGetTemperature, "temperature")
NUMBER_BY_KIND(nvmlDeviceGetTemperatureThreshold, "shutdownTemperature", "slowdownTemperature", "memoryMaxTemperature",
               "maxTemperature")
NUMBER_BY_KIND(nvmlDeviceGetClockInfo, "smMHz", "smMHz", "memoryMHz", "videoMHz")
NUMBER_BY_KIND(nvmlDeviceGetMaxClockInfo, "maxSmMHz", "maxSmMHz", "maxMemoryMHz")
MEDIA(nvmlDeviceGetEncoderUtilization, "encoderPercent")
MEDIA(nvmlDeviceGetDecoderUtilization, "decoderPercent")
REASONS(nvmlDeviceGetCurrentClocksThrottleReasons)

int nvmlDeviceGetIndex(handle *device, unsigned *out) {
  DEVICE_CALL;
  *out = device->index;
  return SUCCESS;
}

typedef struct {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
} pci_info;

int nvmlDeviceGetPciInfo_v3(handle *device, pci_info *out) {
  DEVICE_CALL;
  *out = (pci_info){.device_id = number_of(gpu, "pciId")};
  int code = copy_text(member(gpu, "busId"), out->bus_id, sizeof out->bus_id);
  sscanf(out->bus_id, "%x:%x:%x", &out->domain, &out->bus, &out->device);
  memcpy(out->legacy_bus_id, out->bus_id + 4, 12);
  return code;
}

int nvmlDeviceGetUtilizationRates(handle *device, unsigned out[2]) {
  DEVICE_CALL;
  out[1] = number_of(gpu, "memoryPercent");
  return member(gpu, "mig") ? NOT_SUPPORTED : copy_number(member(gpu, "utilizationPercent"), 1, out);
}

int nvmlDeviceGetEncoderStats(handle *device, unsigned *sessions, unsigned *fps, unsigned *latency_us) {
  DEVICE_CALL;
  *fps = number_of(gpu, "encoderFps");
  *latency_us = number_of(gpu, "encoderLatencyUs");
  return copy_number(member(gpu, "encoderSessions"), 1, sessions);
}

typedef struct {
  uint64_t total, free, used;
} memory_v1;

int nvmlDeviceGetMemoryInfo(handle *device, memory_v1 *out) {
  DEVICE_CALL;
  out->total = number_of(gpu, "totalMiB") * MIB;
  out->used = (number_of(gpu, "usedMiB") + number_of(gpu, "reservedMiB")) * MIB;
  out->free = out->total - out->used;
  return member(gpu, "totalMiB") ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetTotalEnergyConsumption(handle *device, uint64_t *out) {
  DEVICE_CALL;
  double millijoules;
  if (!energy_of(device, gpu, &millijoules)) return NOT_SUPPORTED;
  *out = millijoules;
  return SUCCESS;
}

int nvmlDeviceGetPcieThroughput(handle *device, unsigned receiving, unsigned *out) {
  DEVICE_CALL;
  int code = copy_number(member(gpu, receiving ? "pcieRxMiBps" : "pcieTxMiBps"), 1024, out);
  if (!code) spend_ms(__func__, 20);
  return code;
}

int nvmlDeviceGetNvLinkState(handle *device, unsigned link, unsigned *out) {
  DEVICE_CALL;
  const value *nvlink = member(gpu, "nvlink");
  if (!nvlink) return NOT_SUPPORTED;
  *out = link_state(nvlink, link);
  return link < number_of(nvlink, "links") ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetTotalEccErrors(handle *device, unsigned uncorrected, unsigned lifetime, uint64_t *out) {
  DEVICE_CALL;
  const value *errors = member(gpu, lifetime ? "lifetimeEcc" : "ecc");
  *out = number_of(errors, uncorrected ? "uncorrected" : "corrected");
  return errors ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetRemappedRows(handle *device, unsigned *corrected, unsigned *uncorrected, unsigned *pending,
                              unsigned *failed) {
  DEVICE_CALL;
  const value *rows = member(gpu, "remappedRows");
  *corrected = number_of(rows, "corrected");
  *uncorrected = number_of(rows, "uncorrected");
  *pending = number_of(rows, "pending");
  *failed = number_of(rows, "failed");
  return rows && !member(gpu, "mig") ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetMigMode(handle *device, unsigned *current, unsigned *pending) {
  DEVICE_CALL;
  *current = *pending = member(gpu, "mig") != NULL;
  return number_of(gpu, "migCapable") ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxMigDeviceCount(handle *device, unsigned *out) {
  DEVICE_CALL;
  *out = number_of(gpu, "migCapable") ? MIG_SLOTS : 0;
  return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(handle *device, unsigned slot, handle **out) {
  DEVICE_CALL;
  if (slot >= MIG_SLOTS) return INVALID_ARGUMENT;
  if (!item(member(gpu, "mig"), slot)) return NOT_FOUND;
  *out = handle_of(device->index, slot);
  return SUCCESS;
}

int nvmlDeviceIsMigDeviceHandle(handle *device, unsigned *out) {
  DEVICE_CALL;
  *out = device->is_mig;
  return SUCCESS;
}

typedef struct {
  unsigned sms, copy_engines, decoders, encoders, jpeg, ofa, instance_slices, compute_slices;
  uint64_t memory_mb;
} attributes;

int nvmlDeviceGetAttributes_v2(handle *device, attributes *out) {
  DEVICE_CALL;
  *out = (attributes){.sms = number_of(gpu, "smCount"), .memory_mb = number_of(gpu, "totalMiB")};
  return device->is_mig ? SUCCESS : NOT_SUPPORTED;
}

#ifndef OLD_DRIVER
MEDIA(nvmlDeviceGetJpgUtilization, "jpegPercent")
MEDIA(nvmlDeviceGetOfaUtilization, "ofaPercent")
REASONS(nvmlDeviceGetCurrentClocksEventReasons)

typedef struct {
  unsigned version;
  uint64_t total, reserved, free, used;
} memory_v2;

int nvmlDeviceGetMemoryInfo_v2(handle *device, memory_v2 *out) {
  DEVICE_CALL;
  if (out->version != VERSION(memory_v2, 2)) return ARGUMENT_VERSION_MISMATCH;
  out->total = number_of(gpu, "totalMiB") * MIB;
  out->reserved = number_of(gpu, "reservedMiB") * MIB;
  out->used = number_of(gpu, "usedMiB") * MIB;
  out->free = out->total - out->reserved - out->used;
  return member(gpu, "totalMiB") ? SUCCESS : NOT_SUPPORTED;
}

typedef struct {
  unsigned version, sensor, celsius;
} temperature_v1;

int nvmlDeviceGetTemperatureV(handle *device, temperature_v1 *out) {
  DEVICE_CALL;
  if (out->version != VERSION(temperature_v1, 1)) return ARGUMENT_VERSION_MISMATCH;
  return out->sensor ? INVALID_ARGUMENT : copy_number(member(gpu, "temperature"), 1, &out->celsius);
}
#endif
