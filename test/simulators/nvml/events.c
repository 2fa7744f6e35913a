// Events. A GPU's `xids` only grows, and a set gets those that were added after it registered.
#include <stdlib.h>

#include "simulator.h"

enum { XID_EVENT = 8, UNAVAILABLE_EVENT = 0x4000, RECOVERY_EVENT = 0x8000 };

// The newer events came with the same driver as the recovery action.
static uint64_t supported_events(const value *gpu) {
  if (!member(gpu, "xids")) return 0;
#ifndef OLD_DRIVER
  if (member(gpu, "recoveryAction")) return XID_EVENT | UNAVAILABLE_EVENT | RECOVERY_EVENT;
#endif
  return XID_EVENT;
}

typedef struct {
  uint64_t registered[MAX_GPUS];
  unsigned delivered[MAX_GPUS], recovery_action[MAX_GPUS];
} event_set;

typedef struct {
  handle *device;
  uint64_t type, data;
  unsigned gpu_instance, compute_instance;
} event;

int nvmlEventSetCreate(event_set **out) {
  LIBRARY_CALL;
  *out = calloc(1, sizeof **out);
  return SUCCESS;
}

int nvmlEventSetFree(event_set *set) {
  free(set);
  return SUCCESS;
}

int nvmlDeviceGetSupportedEventTypes(handle *device, uint64_t *out) {
  DEVICE_CALL;
  *out = supported_events(gpu);
  return SUCCESS;
}

int nvmlDeviceRegisterEvents(handle *device, uint64_t types, event_set *set) {
  DEVICE_CALL;
  if (types & ~supported_events(gpu)) return NOT_SUPPORTED;
  if (!set->registered[device->index]) set->delivered[device->index] = length(member(gpu, "xids"));
  set->registered[device->index] |= types;
  set->recovery_action[device->index] = number_of(gpu, "recoveryAction");
  return SUCCESS;
}

static bool next_event(event_set *set, unsigned index, const value *gpu, event *out) {
  const value *xid = item(member(gpu, "xids"), set->delivered[index]);
  unsigned action = number_of(gpu, "recoveryAction");
  if (set->registered[index] & XID_EVENT && xid) {
    set->delivered[index]++;
    *out = (event){handle_of(index, -1), XID_EVENT, number(xid, 0), UINT32_MAX, UINT32_MAX};
    return true;
  }
  if (!(set->registered[index] & RECOVERY_EVENT) || action == set->recovery_action[index]) return false;
  set->recovery_action[index] = action;
  *out = (event){handle_of(index, -1), RECOVERY_EVENT, 0, UINT32_MAX, UINT32_MAX};
  return true;
}

int nvmlEventSetWait_v2(event_set *set, event *out, unsigned timeout_ms) {
  LIBRARY_CALL;
  for (double left_ms = timeout_ms;; left_ms -= 20) {
    const value *gpus = member(scenario(), "gpus");
    for (unsigned index = 0; index < length(gpus) && index < MAX_GPUS; index++) {
      if (next_event(set, index, item(gpus, index), out)) return SUCCESS;
    }
    spend_ms(__func__, left_ms < 20 ? left_ms : 20);
    if (left_ms <= 20) return TIMEOUT;
  }
}
