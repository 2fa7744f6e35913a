import { loadLibrary } from "../ffi.ts";
import { CallMeter, now } from "../meter.ts";
import { DcgmError, STATUS } from "./constants.ts";

// Handles and group ids are `uintptr_t`.
const PARAMETERS = {
  dcgmInit: "void",
  dcgmShutdown: "void",
  dcgmVersionInfo: "void *info",
  dcgmConnect_v2: "const char *address, void *params, void *handle",
  dcgmDisconnect: "uint64_t handle",
  dcgmStartEmbedded_v2: "void *params",
  dcgmStartEmbedded: "int mode, void *handle",
  dcgmStopEmbedded: "uint64_t handle",
  dcgmGetAllSupportedDevices: "uint64_t handle, void *ids, void *count",
  dcgmGetGpuInstanceHierarchy: "uint64_t handle, void *hierarchy",
  dcgmProfGetSupportedMetricGroups: "uint64_t handle, void *groups",
  dcgmGroupCreate: "uint64_t handle, int type, const char *name, void *group",
  dcgmGroupAddEntity: "uint64_t handle, uint64_t group, int kind, unsigned int id",
  dcgmGroupDestroy: "uint64_t handle, uint64_t group",
  dcgmFieldGroupCreate: "uint64_t handle, int count, void *fields, const char *name, void *fieldGroup",
  dcgmFieldGroupDestroy: "uint64_t handle, uint64_t fieldGroup",
  dcgmWatchFields:
    "uint64_t handle, uint64_t group, uint64_t fieldGroup, int64_t periodUs, double keepSeconds, int keepSamples",
  dcgmUnwatchFields: "uint64_t handle, uint64_t group, uint64_t fieldGroup",
  dcgmEntitiesGetLatestValues:
    "uint64_t handle, void *entities, unsigned int entityCount, void *fields, unsigned int fieldCount, unsigned int flags, void *values",
} as const;

type Name = keyof typeof PARAMETERS;
type Argument = number | bigint | string | ArrayBufferView;

export interface DcgmLibrary {
  /** Returns DCGM's status, which is `functionNotFound` for a symbol that the library lacks. */
  attempt(name: Name, ...args: Argument[]): number;
  /** Throws a `DcgmError` for any status but success. */
  call(name: Name, ...args: Argument[]): void;
}

/** Throws when the file is no loadable DCGM. `beforeCall` hears the name of each function as it is entered. */
export function loadDcgm(path: string, beforeCall: (name: string) => void, meter = new CallMeter()): DcgmLibrary {
  const library = loadLibrary(path);
  const bind = <Result>(prototype: string, otherwise: Result): ((...args: Argument[]) => Result) => {
    try {
      return library.func(prototype);
    } catch {
      return () => otherwise;
    }
  };
  // Binding it throws for a library that is not DCGM.
  const functions = new Map<Name, (...args: Argument[]) => number>([["dcgmInit", library.func("int dcgmInit()")]]);
  const errorString = bind<string | null>("const char *errorString(int status)", null);

  function attempt(name: Name, ...args: Argument[]): number {
    const bound = functions.get(name) ?? bind<number>(`int ${name}(${PARAMETERS[name]})`, STATUS.functionNotFound);
    functions.set(name, bound);
    beforeCall(name);
    const began = now();
    const status = bound(...args);
    meter.record(name, began);
    return status;
  }

  return {
    attempt,
    call(name, ...args) {
      const status = attempt(name, ...args);
      if (status === STATUS.ok) return;
      throw new DcgmError(`${name}: ${errorString(status) ?? "unknown error"} (${status})`, status);
    },
  };
}
