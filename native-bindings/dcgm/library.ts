import { loadLibrary } from "../ffi.ts";
import { DcgmError, STATUS } from "./constants.ts";

// Handles and group ids are `uintptr_t`.
const PARAMETERS = {
  dcgmInit: "void",
  dcgmShutdown: "void",
  dcgmVersionInfo: "void *info",
  dcgmConnect_v2: "const char *address, void *params, void *handle",
  dcgmDisconnect: "uint64_t handle",
  dcgmStartEmbedded_v2: "void *params",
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
  /** Returns DCGM's status. */
  attempt(name: Name, ...args: Argument[]): number;
  /** Throws a `DcgmError` for any status but success. */
  call(name: Name, ...args: Argument[]): void;
}

/** Throws when the file is no loadable DCGM. `beforeCall` hears the name of each function as it is entered. */
export function loadDcgm(path: string, beforeCall: (name: string) => void): DcgmLibrary {
  const library = loadLibrary(path);
  const errorString: (status: number) => string | null = library.func("const char *errorString(int status)");
  const functions = new Map<Name, (...args: Argument[]) => number>();

  function attempt(name: Name, ...args: Argument[]): number {
    const bound = functions.get(name) ?? library.func(`int ${name}(${PARAMETERS[name]})`);
    functions.set(name, bound);
    beforeCall(name);
    return bound(...args);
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
