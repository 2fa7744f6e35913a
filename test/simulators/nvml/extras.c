// Readings that only dcgm-exporter's names show. They come from a GPU's `extras`.
#include "simulator.h"

#define EXTRA(key) member(member(gpu, "extras"), key)
#define ONE(function, key, scale) \
  int function(handle *device, unsigned *out) { \
    DEVICE_CALL; \
    return copy_number(EXTRA(key), scale, out); \
  }
#define TWO(function, first_key, second_key, scale) \
  int function(handle *device, unsigned *first, unsigned *second) { \
    DEVICE_CALL; \
    copy_number(EXTRA(second_key), scale, second); \
    return copy_number(EXTRA(first_key), scale, first); \
  }

ONE(nvmlDeviceGetBrand, "brand", 1)
ONE(nvmlDeviceGetComputeMode, "computeMode", 1)
ONE(nvmlDeviceGetPersistenceMode, "persistenceMode", 1)
ONE(nvmlDeviceGetPowerManagementDefaultLimit, "defaultLimitWatts", 1000)
TWO(nvmlDeviceGetEccMode, "eccMode", "pendingEccMode", 1)
TWO(nvmlDeviceGetAutoBoostedClocksEnabled, "autoBoost", "autoBoost", 1)
TWO(nvmlDeviceGetCudaComputeCapability, "computeMajor", "computeMinor", 1)
TWO(nvmlDeviceGetPowerManagementLimitConstraints, "minLimitWatts", "maxLimitWatts", 1000)

int nvmlDeviceGetBAR1MemoryInfo(handle *device, uint64_t total_free_used[3]) {
  DEVICE_CALL;
  total_free_used[0] = number(EXTRA("bar1MiB"), 0) * MIB;
  total_free_used[2] = number(EXTRA("bar1UsedMiB"), 0) * MIB;
  total_free_used[1] = total_free_used[0] - total_free_used[2];
  return EXTRA("bar1MiB") ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetInforomVersion(handle *device, unsigned object, char *out, unsigned size) {
  DEVICE_CALL;
  static const char *keys[] = {"oemInforom", "eccInforom", "powerInforom"};
  return object < 3 ? copy_text(EXTRA(keys[object]), out, size) : INVALID_ARGUMENT;
}

int nvmlDeviceGetInforomImageVersion(handle *device, char *out, unsigned size) {
  DEVICE_CALL;
  return copy_text(EXTRA("inforomImage"), out, size);
}

typedef struct {
  unsigned code, licensed;
  char info[128], product[128];
  unsigned enabled, expiry[4];
} licensable_feature;

typedef struct {
  unsigned supported, count;
  licensable_feature features[3];
} licensable_features;

// Only a vGPU guest has a licence.
int nvmlDeviceGetGridLicensableFeatures_v4(handle *device, licensable_features *out) {
  DEVICE_CALL;
  *out = (licensable_features){.supported = EXTRA("licensed") != NULL, .count = EXTRA("licensed") != NULL};
  out->features[0] = (licensable_feature){.code = 1, .licensed = number(EXTRA("licensed"), 0), .enabled = out->count};
  return SUCCESS;
}

#ifndef OLD_DRIVER
int nvmlSystemGetConfComputeState(unsigned environment_feature_tools[3]) {
  LIBRARY_CALL;
  memset(environment_feature_tools, 0, 3 * sizeof(unsigned));
  return SUCCESS;
}
#endif
