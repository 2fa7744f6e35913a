// NVLink's states and counters, the fabric, and C2C.
#include <stdio.h>

#include "simulator.h"

enum { DOWN, UP, ASLEEP };

// Up to NVLink 4: the field of the total, the field for one link (0 for none), and the number of the older call.
static const struct {
  const char *kind, *total_key;
  unsigned total_id, link_id, counter;
} OLDER[] = {
    {"replay", "replayErrors", 52, 161, 0},   {"recovery", "recoveryErrors", 59, 162, 1},
    {"crcFlit", "crcFlitErrors", 38, 163, 2}, {"crcData", "crcDataErrors", 45, 0, 3},
    {"ecc", "eccErrors", 160, 0, 4},
};

// NVLink 5 counts only link by link.
static const char *NEWER[] = {
    [206] = "malformed", [207] = "overrun",  [208] = "receive",        [211] = "integrity",
    [212] = "discard",   [213] = "recovery", [214] = "recoveryFailed", [221] = "symbol",
};

static bool is_nvlink5(const value *nvlink) { return number_of(nvlink, "generation") >= 5; }

unsigned link_state(const value *nvlink, unsigned link) {
  if (link >= number_of(nvlink, "up") || lists_number(member(nvlink, "down"), link)) return DOWN;
  return lists_number(member(nvlink, "asleep"), link) ? ASLEEP : UP;
}

static double link_errors(const value *nvlink, unsigned link, const char *kind) {
  char key[12];
  snprintf(key, sizeof key, "%u", link);
  return number_of(member(member(nvlink, "linkErrors"), key), kind);
}

// Errors that the scenario gives only as a total are those of link 0.
static double older_errors(const value *nvlink, unsigned link, unsigned which) {
  return link_errors(nvlink, link, OLDER[which].kind) + (link == 0 ? number_of(nvlink, OLDER[which].total_key) : 0);
}

static bool look_up_errors(const value *nvlink, unsigned id, unsigned link, double *found) {
  unsigned links = number_of(nvlink, "links");
  if (is_nvlink5(nvlink)) {
    if (id >= sizeof NEWER / sizeof *NEWER || !NEWER[id] || link >= links) return false;
    *found = link_errors(nvlink, link, NEWER[id]);
    return true;
  }
  for (unsigned which = 0; which < sizeof OLDER / sizeof *OLDER; which++) {
    if (id == OLDER[which].link_id && link < links) {
      *found = older_errors(nvlink, link, which);
      return true;
    }
    if (id != OLDER[which].total_id) continue;
    *found = 0;
    for (unsigned each = 0; each < links; each++) *found += older_errors(nvlink, each, which);
    return true;
  }
  return false;
}

bool look_up_nvlink(const handle *device, const value *gpu, unsigned id, unsigned scope, double *found) {
  const value *nvlink = member(gpu, "nvlink");
  if (!nvlink) return false;
  double links = number_of(nvlink, "links");
  if (id == 165) {
    *found = link_state(nvlink, scope);
    return scope < links;
  }
  bool per_link_bytes = is_nvlink5(nvlink);
  unsigned tx = per_link_bytes ? 202 : 138, rx = per_link_bytes ? 204 : 139;
  if (id != tx && id != rx) return look_up_errors(nvlink, id, scope, found);
  bool summed = scope == UINT32_MAX && !per_link_bytes;
  if (!summed && scope >= links) return false;
  if (!counter(device, gpu, id == tx ? NVLINK_TX_BYTES : NVLINK_RX_BYTES, found)) return false;
  *found /= (summed ? 1 : links) * (per_link_bytes ? 1 : 1024);
  return true;
}

int nvmlDeviceGetNvLinkErrorCounter(handle *device, unsigned link, unsigned counter, uint64_t *out) {
  DEVICE_CALL;
  const value *nvlink = member(gpu, "nvlink");
  if (!nvlink || is_nvlink5(nvlink)) return NOT_SUPPORTED;
  if (link >= number_of(nvlink, "links") || counter >= sizeof OLDER / sizeof *OLDER) return INVALID_ARGUMENT;
  *out = older_errors(nvlink, link, counter);
  return SUCCESS;
}

#ifndef OLD_DRIVER
typedef struct {
  unsigned char cluster[16];
  unsigned status, clique;
  unsigned char state;
} fabric_v1;

typedef struct {
  unsigned version;
  unsigned char cluster[16];
  unsigned status, clique;
  unsigned char state;
  unsigned health_mask;
  unsigned char summary;
} fabric_v3;

enum { FABRIC_V2 = 36 | 2 << 24 };

static unsigned driver_major(void) {
  unsigned major = 0;
  sscanf(text(member(scenario(), "driverVersion"), ""), "%u", &major);
  return major;
}

int nvmlDeviceGetGpuFabricInfo(handle *device, fabric_v1 *out) {
  DEVICE_CALL;
  const value *fabric = member(gpu, "fabric");
  *out = (fabric_v1){{0}, number_of(fabric, "status"), number_of(fabric, "clique"), number_of(fabric, "state")};
  return fabric ? SUCCESS : NOT_SUPPORTED;
}

// Version 2 came with driver 550, and version 3 with 580.
int nvmlDeviceGetGpuFabricInfoV(handle *device, fabric_v3 *out) {
  unsigned major = driver_major();
  DEVICE_CALL;
  bool is_v3 = out->version == VERSION(fabric_v3, 3) && major >= 580;
  if (!is_v3 && (out->version != FABRIC_V2 || major < 550)) return ARGUMENT_VERSION_MISMATCH;
  const value *fabric = member(gpu, "fabric");
  if (!fabric) return NOT_SUPPORTED;
  out->status = number_of(fabric, "status");
  out->clique = number_of(fabric, "clique");
  out->state = number_of(fabric, "state");
  out->health_mask = number_of(fabric, "healthMask");
  if (is_v3) out->summary = number_of(fabric, "summary");
  return SUCCESS;
}

int nvmlDeviceGetC2cModeInfoV(handle *device, unsigned *enabled) {
  DEVICE_CALL;
  return copy_number(member(gpu, "c2c"), 1, enabled);
}
#endif
