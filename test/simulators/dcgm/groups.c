// Groups, field groups and watches.
#include <stdio.h>
#include <string.h>

#include "simulator.h"

typedef struct {
  bool used;
  unsigned count;
  entity entities[MAX_ENTITIES];
  // The field group that is watched on it, plus 1.
  unsigned watch;
  double since;
} group;
typedef struct {
  bool used;
  char name[256];
  unsigned count;
  unsigned short fields[MAX_FIELDS];
} field_group;

static group groups[MAX_GROUPS];
static field_group field_groups[MAX_GROUPS];

static group *group_at(uintptr_t id) { return id < MAX_GROUPS && groups[id].used ? &groups[id] : NULL; }
static field_group *fields_at(uintptr_t id) { return id < MAX_GROUPS && field_groups[id].used ? &field_groups[id] : NULL; }

void forget_groups(void) {
  memset(groups, 0, sizeof groups);
  memset(field_groups, 0, sizeof field_groups);
}

static bool has_field(const field_group *in, unsigned short field) {
  for (unsigned i = 0; i < in->count; i++)
    if (in->fields[i] == field) return true;
  return false;
}

double watched_since(entity which, unsigned short field) {
  for (group *g = groups; g < groups + MAX_GROUPS; g++) {
    if (!g->watch || !has_field(&field_groups[g->watch - 1], field)) continue;
    for (unsigned i = 0; i < g->count; i++)
      if (!memcmp(&g->entities[i], &which, sizeof which)) return g->since;
  }
  return -1;
}

int dcgmGroupCreate(uintptr_t handle, int type, const char *name, uintptr_t *id) {
  ENTER(handle);
  if (type != 1 || !name) return BAD_PARAMETER;
  for (*id = 2; *id < MAX_GROUPS; ++*id) {
    if (groups[*id].used) continue;
    groups[*id] = (group){.used = true};
    journal("+group");
    return OK;
  }
  return MAX_LIMIT;
}

int dcgmGroupAddEntity(uintptr_t handle, uintptr_t id, int kind, unsigned entity_id) {
  ENTER(handle);
  group *g = group_at(id);
  entity added = {kind, entity_id};
  if (!g) return NOT_CONFIGURED;
  if (!described(added)) return BAD_PARAMETER;
  if (number(member(gpu_of(added), "lost"), 0)) return GPU_LOST;
  if (g->count == MAX_ENTITIES) return MAX_LIMIT;
  g->entities[g->count++] = added;
  return OK;
}

int dcgmGroupDestroy(uintptr_t handle, uintptr_t id) {
  ENTER(handle);
  if (!group_at(id)) return NOT_CONFIGURED;
  groups[id] = (group){0};
  journal("-group");
  return OK;
}

int dcgmFieldGroupCreate(uintptr_t handle, int count, unsigned short *fields, const char *name, uintptr_t *id) {
  ENTER(handle);
  if (count < 1 || count > MAX_FIELDS) return BAD_PARAMETER;
  for (unsigned i = 0; i < MAX_GROUPS; i++)
    if (field_groups[i].used && !strcmp(field_groups[i].name, name)) return DUPLICATE_KEY;
  for (*id = 5; *id < MAX_GROUPS; ++*id) {
    field_group *made = &field_groups[*id];
    if (made->used) continue;
    *made = (field_group){.used = true, .count = count};
    snprintf(made->name, sizeof made->name, "%s", name);
    memcpy(made->fields, fields, count * sizeof *fields);
    journal("+fields");
    return OK;
  }
  return MAX_LIMIT;
}

int dcgmFieldGroupDestroy(uintptr_t handle, uintptr_t id) {
  ENTER(handle);
  if (!fields_at(id)) return NO_DATA;
  field_groups[id].used = false;
  journal("-fields");
  return OK;
}

// Every field must be in one of the GPU's metric groups, and without multiplexing no two of those may compete.
static int check_fields(const value *gpu, const field_group *wanted) {
  const value *offered = member(gpu, "metricGroups");
  unsigned found = 0, majors = 0;
  if (!offered) return MODULE_NOT_LOADED;
  for (unsigned i = 0; i < length(offered); i++) {
    const value *fields = member(item(offered, i), "fields");
    unsigned before = found, major = 1u << (unsigned)number(member(item(offered, i), "major"), 0);
    for (unsigned j = 0; j < length(fields); j++) found += has_field(wanted, number(item(fields, j), 0));
    if (found == before) continue;
    if (majors & major && number(member(world, "singlePass"), 0)) return MULTI_PASS;
    majors |= major;
  }
  return found == wanted->count ? OK : NOT_SUPPORTED;
}

int dcgmWatchFields(uintptr_t handle, uintptr_t id, uintptr_t fields_id, int64_t period_us, double keep_seconds, int keep_samples) {
  ENTER(handle);
  group *g = group_at(id);
  field_group *fields = fields_at(fields_id);
  journal("try watch");
  if (!g || !fields || !g->count || period_us < 100000 || keep_seconds < 0 || keep_samples < 0) return BAD_PARAMETER;
  if (number(member(world, "noPermission"), 0)) return REQUIRES_ROOT;
  if (number(member(world, "profilerInUse"), 0)) return PROFILING_LIBRARY_ERROR;
  const char *model = text(member(gpu_of(g->entities[0]), "model"), "");
  for (unsigned i = 0; i < g->count; i++) {
    const value *gpu = gpu_of(g->entities[i]);
    int status = text_is(member(gpu, "model"), model) ? check_fields(gpu, fields) : GROUP_INCOMPATIBLE;
    if (status) return status;
  }
  g->watch = fields_id + 1;
  g->since = monotonic_seconds();
  journal("+watch");
  return OK;
}

int dcgmUnwatchFields(uintptr_t handle, uintptr_t id, uintptr_t fields_id) {
  ENTER(handle);
  if (!group_at(id) || groups[id].watch != fields_id + 1) return NOT_WATCHED;
  groups[id].watch = 0;
  journal("-watch");
  return OK;
}
