// GPUs, MIG instances and their values.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "simulator.h"

// A GPU's id is its place in the scenario, and an instance's is 7 for each GPU before it plus its own place.
enum { SLOTS = 7, UUID_FIELD = 54, LIVE = 1 };
static const double DOUBLE_BLANK = 140737488355328.0;
static const int64_t INTEGER_BLANK = 0x7ffffffffffffff0;

const value *gpu_of(entity which) { return item(member(world, "gpus"), which.group == GPU ? which.id : which.id / SLOTS); }

const value *described(entity which) {
  if (which.group == GPU) return gpu_of(which);
  return which.group == GPU_INSTANCE ? item(member(gpu_of(which), "instances"), which.id % SLOTS) : NULL;
}

int dcgmGetAllSupportedDevices(uintptr_t handle, unsigned ids[32], int *count) {
  ENTER(handle);
  *count = 0;
  for (unsigned id = 0; id < 32; id++)
    if (gpu_of((entity){GPU, id})) ids[(*count)++] = id;
  return OK;
}

int dcgmGetGpuInstanceHierarchy(uintptr_t handle, hierarchy *out) {
  ENTER(handle);
  if (out->version != VERSION(hierarchy, 2)) return VERSION_MISMATCH;
  out->count = 0;
  for (unsigned id = 0; id < 32 * SLOTS; id++) {
    entity instance = {GPU_INSTANCE, id};
    if (!described(instance)) continue;
    hierarchy_entry entry = {instance, {GPU, id / SLOTS}, "", 0, number(member(described(instance), "id"), 0), -1, 19, 1};
    snprintf(entry.gpu_uuid, sizeof entry.gpu_uuid, "%s", text(member(gpu_of(instance), "uuid"), ""));
    out->entries[out->count++] = entry;
    entry.parent = instance;
    entry.entity.group = COMPUTE_INSTANCE;
    entry.nvml_compute_instance = 0;
    out->entries[out->count++] = entry;
  }
  return OK;
}

int dcgmProfGetSupportedMetricGroups(uintptr_t handle, metric_groups *out) {
  ENTER(handle);
  if (out->version != VERSION(metric_groups, 3)) return VERSION_MISMATCH;
  const value *gpu = gpu_of((entity){GPU, out->gpu}), *offered = member(gpu, "metricGroups");
  if (!gpu) return BAD_PARAMETER;
  if (!offered) return MODULE_NOT_LOADED;
  out->count = length(offered);
  for (unsigned i = 0; i < out->count; i++) {
    const value *fields = member(item(offered, i), "fields");
    out->groups[i].major = number(member(item(offered, i), "major"), 0);
    out->groups[i].minor = i;
    out->groups[i].count = length(fields);
    for (unsigned j = 0; j < length(fields); j++) out->groups[i].fields[j] = number(item(fields, j), 0);
  }
  return OK;
}

// How far above the blank base this value lies, or -1 when it is a reading.
static int blank_of(const value *v) {
  if (number(member(world, "paused"), 0) || text_is(v, "blank")) return 0;
  if (text_is(v, "notFound")) return 1;
  if (text_is(v, "noPermission")) return 3;
  return !v || text_is(v, "notSupported") ? 2 : -1;
}

static void fill(field_value *out, entity which, unsigned short field, unsigned flags) {
  bool is_rate = field >= 1009 && field <= 1012;
  const value *gpu = gpu_of(which);
  memset(out, 0, sizeof *out);
  out->version = VERSION(field_value, 2);
  out->entity = which;
  out->field = field;
  out->type = field == UUID_FIELD ? 's' : is_rate ? 'i' : 'd';
  out->time = unix_microseconds() - number(member(gpu, "ageMs"), 0) * 1000;
  if (field == UUID_FIELD && flags & LIVE) {
    snprintf(out->text, sizeof out->text, "%s", text(member(gpu, "uuid"), "<<<NULL>>>"));
    return;
  }
  // A failed value holds 0, which a reader that ignores the status would take for idleness.
  double since = watched_since(which, field);
  if (since < 0) out->status = NOT_WATCHED;
  else if (number(member(gpu, "lost"), 0)) out->status = GPU_LOST;
  else if (monotonic_seconds() - since < number(member(world, "firstValueMs"), 0) / 1000) out->status = NO_DATA;
  if (out->status) return;

  char key[8];
  snprintf(key, sizeof key, "%u", field);
  const value *v = member(member(described(which), "values"), key);
  int blank = blank_of(v);
  if (is_rate) out->integer = blank < 0 ? (int64_t)number(v, 0) : INTEGER_BLANK + blank;
  else out->real = blank < 0 ? number(v, NAN) : DOUBLE_BLANK + blank;
}

int dcgmEntitiesGetLatestValues(uintptr_t handle, entity *entities, unsigned entity_count, unsigned short *fields,
                                unsigned field_count, unsigned flags, field_value *out) {
  ENTER(handle);
  unsigned count = entity_count * field_count;
  if (!count || entity_count > MAX_ENTITIES || field_count > MAX_FIELDS) return BAD_PARAMETER;
  if (MAJOR == 3 && count * 32 > 16384) return INSUFFICIENT_SIZE;
  // No order is promised, so this one is field by field and backwards.
  for (unsigned i = 0; i < count; i++) fill(&out[count - 1 - i], entities[i % entity_count], fields[i / entity_count], flags);
  return OK;
}
