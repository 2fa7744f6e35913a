// XID events. A GPU's `xids` only grows, and a set gets those that were added after it registered.
#include <stdlib.h>

#include "simulator.h"

enum { XID_EVENT = 8 };

typedef struct {
  bool registered[MAX_GPUS];
  unsigned delivered[MAX_GPUS];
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
  *out = member(gpu, "xids") ? XID_EVENT : 0;
  return SUCCESS;
}

int nvmlDeviceRegisterEvents(handle *device, uint64_t types, event_set *set) {
  DEVICE_CALL;
  if (!member(gpu, "xids") || types != XID_EVENT) return NOT_SUPPORTED;
  if (!set->registered[device->index]) set->delivered[device->index] = length(member(gpu, "xids"));
  set->registered[device->index] = true;
  return SUCCESS;
}

int nvmlEventSetWait_v2(event_set *set, event *out, unsigned timeout_ms) {
  for (double left_ms = timeout_ms;; left_ms -= 20) {
    LIBRARY_CALL;
    const value *gpus = member(root, "gpus");
    for (unsigned index = 0; index < length(gpus) && index < MAX_GPUS; index++) {
      const value *xid = item(member(item(gpus, index), "xids"), set->delivered[index]);
      if (!set->registered[index] || !xid) continue;
      set->delivered[index]++;
      *out = (event){handle_of(index, -1), XID_EVENT, number(xid, 0), UINT32_MAX, UINT32_MAX};
      return SUCCESS;
    }
    sleep_ms(left_ms < 20 ? left_ms : 20);
    if (left_ms <= 20) return TIMEOUT;
  }
}
