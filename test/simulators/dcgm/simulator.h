// A simulated libdcgm. Compile with -DMAJOR=3 or 4. The structs are declared member by member and their sizes
// asserted, so that they check the offsets which the bindings use.
#pragma once
#include <stdint.h>

#include "scenario.h"

enum {
  OK = 0, BAD_PARAMETER = -1, NOT_CONFIGURED = -5, NOT_SUPPORTED = -6, UNINITIALIZED = -10, VERSION_MISMATCH = -12,
  NO_DATA = -14, NOT_WATCHED = -16, GPU_LOST = -18, CONNECTION_NOT_VALID = -21, GROUP_INCOMPATIBLE = -23,
  MAX_LIMIT = -24, DUPLICATE_KEY = -26, REQUIRES_ROOT = -29, INSUFFICIENT_SIZE = -31, MODULE_NOT_LOADED = -33,
  PROFILING_LIBRARY_ERROR = -37, MULTI_PASS = -38,
};
enum { GPU = 1, GPU_INSTANCE = 4, COMPUTE_INSTANCE = 5 };
enum { MAX_GROUPS = 64, MAX_FIELDS = 128, MAX_ENTITIES = MAJOR == 3 ? 64 : 1024 };

typedef struct { unsigned group, id; } entity;
typedef struct { unsigned version, persist, timeout_ms, is_unix_socket; } connect_params;
typedef struct {
  unsigned version, mode;
  uintptr_t handle;
  const char *log_file;
  int severity;
  unsigned denied_count, denied[10];
} embedded_params;
typedef struct {
  unsigned version;
  entity entity;
  unsigned short field, type;
  int status;
  unsigned unused;
  int64_t time;
  union { int64_t integer; double real; char text[256]; char blob[4096]; };
} field_value;
typedef struct {
  unsigned version, unused, gpu, count;
  struct { unsigned short major, minor; unsigned count; unsigned short fields[64]; } groups[10];
} metric_groups;
typedef struct {
  entity entity, parent;
  char gpu_uuid[128];
  unsigned nvml_gpu, nvml_instance, nvml_compute_instance, profile, slices;
} hierarchy_entry;
typedef struct { unsigned version, count; hierarchy_entry entries[32 * 14]; } hierarchy;
typedef struct { unsigned version; char build[512]; } version_info;

#define VERSION(type, number) (sizeof(type) | (number) << 24)
_Static_assert(VERSION(connect_params, 2) == 0x02000010, "dcgmConnectV2Params_v2");
_Static_assert(VERSION(embedded_params, 1) == 0x01000048, "dcgmStartEmbeddedV2Params_v1");
_Static_assert(VERSION(field_value, 2) == 0x02001020, "dcgmFieldValue_v2");
_Static_assert(VERSION(metric_groups, 3) == 0x03000560, "dcgmProfGetMetricGroups_v3");
_Static_assert(VERSION(hierarchy, 2) == 0x02011f08, "dcgmMigHierarchy_v2");
_Static_assert(VERSION(version_info, 2) == 0x02000204, "dcgmVersionInfo_v2");

#pragma GCC visibility push(hidden)

// Starts every call: acts out the scenario's faults, and checks the handle unless it is NO_HANDLE.
int enter(const char *function, uintptr_t handle);
#define NO_HANDLE UINTPTR_MAX
#define ENTER(handle) do { int status = enter(__func__, handle); if (status) return status; } while (0)

// The scenario as it was when the present call began.
extern const value *world;

// Appends a line to the file `journal` that the scenario names.
void journal(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The scenario's description of a GPU or a GPU instance, and of the GPU that it is or belongs to.
const value *described(entity which);
const value *gpu_of(entity which);

// When this field of this entity began to be watched, in `monotonic_seconds`, or a negative number.
double watched_since(entity which, unsigned short field);
// As the host engine does when a client leaves.
void forget_groups(void);

#pragma GCC visibility pop
