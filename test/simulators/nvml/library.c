// Start-up, handles and faults.
#include <stdio.h>

#include "simulator.h"

static unsigned users;
static double load_at_init;

handle *handle_of(unsigned index, int slot) {
  static handle handles[MAX_GPUS][1 + MIG_SLOTS];
  handle *found = &handles[index][1 + slot];
  *found = (handle){index, slot >= 0, slot};
  return found;
}

// The whole driver for a negative index, and otherwise one GPU, as the scenario describes it now.
static const value *subject_at(int index) { return index < 0 ? scenario() : item(member(scenario(), "gpus"), index); }

// A fault holds for every call, or only for the function that `faultIn` names.
static bool is_afflicted(const value *subject, const char *function) {
  const value *only = member(subject, "faultIn");
  return !only || text_is(only, function);
}

static int misbehave(int index, const char *function) {
  const value *subject = subject_at(index);
  int code = number_of(member(subject, "errors"), function);
  if (code) return code;
  if (text_is(member(subject, "unwritten"), function)) return UNWRITTEN;
  if (!is_afflicted(subject, function)) return SUCCESS;
  bool holds_lock = number_of(subject, "holdsLock");
  if (holds_lock) lock_driver(true);
  for (; text_is(member(subject, "fault"), "block"); subject = subject_at(index)) sleep_ms(20);
  act_out(member(subject, "fault"));
  spend_ms(function, number_of(subject, "delayMs"));
  if (holds_lock) lock_driver(false);
  return text_is(member(subject, "fault"), "lost") ? GPU_IS_LOST : SUCCESS;
}

int enter_library(const char *function, const value **root) {
  count_call(function);
  *root = scenario();
  if (!users || number_of(*root, "loads") != load_at_init) return UNINITIALIZED;
  int code = number_of(*root, "initError");
  if (code) return code;
  take_time(function, *root);
  code = misbehave(-1, function);
  *root = scenario();
  return code;
}

int enter_device(const char *function, const handle *device, const value **described) {
  const value *root;
  int code = enter_library(function, &root);
  if (code || !device) return code ? code : INVALID_ARGUMENT;
  code = misbehave(device->index, function);
  const value *gpu = subject_at(device->index);
  if (!gpu) return GPU_IS_LOST;
  *described = device->is_mig ? item(member(gpu, "mig"), device->slot) : gpu;
  return *described ? code : INVALID_ARGUMENT;
}

int copy_number(const value *v, double scale, unsigned *out) {
  if (!v) return NOT_SUPPORTED;
  *out = number(v, 0) * scale + 0.5;
  return SUCCESS;
}

int copy_text(const value *v, char *out, unsigned size) {
  if (!v) return NOT_SUPPORTED;
  return (unsigned)snprintf(out, size, "%s", text(v, "")) < size ? SUCCESS : INSUFFICIENT_SIZE;
}

// A total that grows at its rate. A lower rate is seen up to 20 ms late, which must not make it step back.
bool counter(const handle *device, const value *gpu, unsigned which, double *total) {
  static struct {
    double load, total;
  } last[MAX_GPUS][COUNTERS];
  const value *growing = item(member(gpu, "totals"), which);
  if (!growing) return false;
  *total = number_of(growing, "base") + number_of(growing, "rate") * (monotonic_seconds() - number_of(growing, "since"));
  __auto_type before = &last[device->index][which];
  if (before->load == load_at_init && before->total > *total) *total = before->total;
  before->load = load_at_init;
  before->total = *total;
  return true;
}

bool energy_of(const handle *device, const value *gpu, double *millijoules) {
  double joules;
  if (!counter(device, gpu, ENERGY_JOULES, &joules)) return false;
  *millijoules = number(member(gpu, "energyMillijoules"), joules * 1000);
  return true;
}

int nvmlInit_v2(void) {
  count_call(__func__);
  int code = number_of(scenario(), "initError");
  if (code) return code;
  take_time(__func__, scenario());
  spend_ms(__func__, number_of(scenario(), "initMs"));
  if ((code = misbehave(-1, __func__))) return code;
  const value *root = scenario();
  if (member(root, "banner")) {
    puts(text(member(root, "banner"), ""));
    fflush(stdout);
  }
  if (users++ == 0) load_at_init = number_of(root, "loads");
  return SUCCESS;
}

int nvmlInitWithFlags(unsigned flags) { return nvmlInit_v2(); }

int nvmlShutdown(void) {
  if (users) users--;
  return SUCCESS;
}

const char *nvmlErrorString(int code) { return "simulated error"; }

int nvmlSystemGetDriverVersion(char *out, unsigned size) {
  LIBRARY_CALL;
  return copy_text(member(root, "driverVersion"), out, size);
}

int nvmlSystemGetNVMLVersion(char *out, unsigned size) {
  snprintf(out, size, "12.%s", text(member(scenario(), "driverVersion"), ""));
  return SUCCESS;
}

int nvmlSystemGetCudaDriverVersion(unsigned *out) {
  LIBRARY_CALL;
  return copy_number(member(root, "cudaVersion"), 1, out);
}

int nvmlDeviceGetCount_v2(unsigned *out) {
  LIBRARY_CALL;
  *out = length(member(root, "gpus"));
  return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, handle **out) {
  LIBRARY_CALL;
  const value *gpu = index < MAX_GPUS ? item(member(root, "gpus"), index) : NULL;
  int code = gpu ? misbehave(index, __func__) : INVALID_ARGUMENT;
  if (!code) *out = handle_of(index, -1);
  return code;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, handle **out) {
  LIBRARY_CALL;
  const value *gpus = member(root, "gpus");
  for (unsigned index = 0; index < length(gpus); index++) {
    if (text_is(member(item(gpus, index), "uuid"), uuid)) return nvmlDeviceGetHandleByIndex_v2(index, out);
  }
  return NOT_FOUND;
}
