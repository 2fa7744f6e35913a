// Starting, connecting and leaving.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "simulator.h"

static const uintptr_t EMBEDDED = 0x7fffffff;
// Above 32 bits, which a binding must not cut off.
static const uintptr_t CONNECTED = 0x5500000001;

const value *world;
static bool initialized, embedded;
// The run of the host engine that we are connected to, or 0.
static double connection;

void journal(const char *format, ...) {
  FILE *file = fopen(text(member(world, "journal"), "/dev/null"), "ae");
  if (!file) return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(file, format, arguments);
  va_end(arguments);
  fputc('\n', file);
  fclose(file);
}

static double host_run(void) { return member(world, "hostEngine") ? number(member(world, "hostRun"), 1) : 0; }

int enter(const char *function, uintptr_t handle) {
  world = scenario();
  if (!member(world, "faultIn") || text_is(member(world, "faultIn"), function)) {
    sleep_ms(number(member(world, "delayMs"), 0));
    act_out(member(world, "fault"));
  }
  int injected = number(member(member(world, "errors"), function), OK);
  if (injected || handle == NO_HANDLE) return injected;
  if (!initialized) return UNINITIALIZED;
  if (handle == EMBEDDED) return embedded ? OK : UNINITIALIZED;
  return handle == CONNECTED && connection && connection == host_run() ? OK : CONNECTION_NOT_VALID;
}

const char *errorString(int status) {
  switch (status) {
    case VERSION_MISMATCH: return "API version mismatch";
    case CONNECTION_NOT_VALID: return "Host engine connection invalid/disconnected";
    case REQUIRES_ROOT: return "Host engine is running as non-root";
    case PROFILING_LIBRARY_ERROR: return "The third-party Profiling module returned an unrecoverable error";
    default: return status > -60 ? "Simulated error" : NULL;
  }
}

int dcgmInit(void) {
  ENTER(NO_HANDLE);
  journal("init");
  initialized = true;
  return OK;
}

int dcgmShutdown(void) {
  ENTER(NO_HANDLE);
  journal("shutdown");
  initialized = false;
  return OK;
}

int dcgmVersionInfo(version_info *info) {
  ENTER(NO_HANDLE);
  if (info->version != VERSION(version_info, 2)) return VERSION_MISMATCH;
  snprintf(info->build, sizeof info->build, "version:%s;arch:x86_64;buildtype:Release", MAJOR == 3 ? "3.3.9" : "4.2.3");
  return OK;
}

int dcgmConnect_v2(const char *address, connect_params *params, uintptr_t *handle) {
  ENTER(NO_HANDLE);
  if (params->version != VERSION(connect_params, 2)) return VERSION_MISMATCH;
  if (!initialized) return UNINITIALIZED;
  bool found = text_is(member(world, "hostEngine"), address) && params->is_unix_socket == (address[0] == '/');
  if (!found) return CONNECTION_NOT_VALID;
  journal("connect %s%s", address, params->persist ? " persist" : "");
  connection = host_run();
  *handle = CONNECTED;
  return OK;
}

int dcgmDisconnect(uintptr_t handle) {
  ENTER(NO_HANDLE);
  if (handle != CONNECTED) return BAD_PARAMETER;
  journal("disconnect");
  if (!embedded) forget_groups();
  connection = 0;
  return OK;
}

int dcgmStartEmbedded_v2(embedded_params *params) {
  ENTER(NO_HANDLE);
  if (params->version != VERSION(embedded_params, 1)) return VERSION_MISMATCH;
  if (!initialized) return UNINITIALIZED;
  // Manual mode would never update a value.
  if (params->mode != 1 || params->denied_count > 10) return BAD_PARAMETER;
  journal("embed%s", params->severity ? " logging" : "");
  embedded = true;
  params->handle = EMBEDDED;
  return OK;
}

int dcgmStartEmbedded(int mode, uintptr_t *handle) {
  ENTER(NO_HANDLE);
  if (!initialized) return UNINITIALIZED;
  if (mode != 1) return BAD_PARAMETER;
  journal("embed");
  embedded = true;
  *handle = EMBEDDED;
  return OK;
}

int dcgmStopEmbedded(uintptr_t handle) {
  ENTER(handle);
  if (handle != EMBEDDED) return BAD_PARAMETER;
  journal("stop");
  forget_groups();
  embedded = false;
  return OK;
}
