// The causes and fixes that `doctor` shows.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ERROR, errorName } from "../../../../native-bindings/nvml/constants.ts";
import type { Failure } from "../../../access/driver/process.ts";
import type { Note } from "../../../model/snapshot.ts";
import { LIBRARY_NAME } from "./locate.ts";
import { LIMITS, type LibraryFault, type Limit } from "./messages.ts";

export function noLibrary(chosen: string | undefined): Note {
  if (chosen !== undefined) {
    return {
      detail: `no NVIDIA library at ${chosen}`,
      fix: `Point --nvml-library at ${LIBRARY_NAME}, or leave it out to search the usual places. It is picked up when it appears.`,
    };
  }
  return {
    detail: `no NVIDIA driver: ${LIBRARY_NAME} was not found`,
    fix: "If this machine has NVIDIA GPUs, install the driver or pass --nvml-library. A container needs the NVIDIA runtime with NVIDIA_VISIBLE_DEVICES=all and NVIDIA_DRIVER_CAPABILITIES=utility.",
  };
}

export const NO_GPUS: Note = {
  detail: "the NVIDIA driver is loaded but lists no GPU",
  fix: "Check `nvidia-smi -L` and the kernel log. A container needs NVIDIA_VISIBLE_DEVICES=all.",
};

export const NOT_ANSWERING: Note = {
  detail: "the NVIDIA driver does not answer",
  fix: "Check `nvidia-smi` and the kernel log for NVRM messages. It is used again as soon as it answers.",
};

/** Nothing tells a start that is slow from one that hangs, until it ends. */
export const STILL_STARTING: Note = {
  detail: "the NVIDIA driver does not answer: its start is slow or stuck",
  fix: "Without persistence mode it can take several seconds for each GPU to start: turn that on with `nvidia-smi -pm 1`. If `nvidia-smi` hangs too, look in the kernel log for NVRM messages. A running agent uses the driver as soon as it answers.",
};

export const SICK_GPU_FIX =
  "Look for Xid messages in the kernel log. A lost or hung GPU usually needs a reset (`nvidia-smi -r`) or a reboot; it is listed as up again by itself.";

function kernelModuleVersion(procRoot: string): string | undefined {
  try {
    return /NVRM version:.*? (\d+\.\d+(?:\.\d+)?) /.exec(
      readFileSync(join(procRoot, "driver/nvidia/version"), "utf8"),
    )?.[1];
  } catch {
    return undefined;
  }
}

export function libraryFault({ library, code, loaderMessage, libraryVersion }: LibraryFault, procRoot: string): Note {
  switch (code) {
    case undefined:
      return {
        detail: `${library} cannot be loaded: ${loaderMessage}`,
        fix: "Use the driver's own library, built for this CPU. It needs glibc, so it does not load in an Alpine image.",
      };
    case ERROR.FUNCTION_NOT_FOUND:
      return {
        detail: `${library} is not NVIDIA's management library`,
        fix: `Point --nvml-library at ${LIBRARY_NAME}.`,
      };
    case ERROR.DRIVER_NOT_LOADED:
      return {
        detail: `the NVIDIA driver is not loaded (${errorName(code)} from ${library})`,
        fix: "Load the kernel module (`modprobe nvidia`) or finish installing the driver. A container also needs the /dev/nvidia* devices. It is picked up without a restart.",
      };
    case ERROR.LIB_RM_VERSION_MISMATCH: {
      // NVML's version is the driver's, after the CUDA major version.
      const own = libraryVersion?.replace(/^\d{1,2}\./, "") ?? "unknown";
      const kernel = kernelModuleVersion(procRoot) ?? "unknown";
      return {
        detail: `driver/library version mismatch: the library is ${own} and the kernel module ${kernel}`,
        fix: "The driver was upgraded while in use. Reboot, or reload the nvidia kernel modules; then recreate any container that has the old library.",
      };
    }
    case ERROR.NO_PERMISSION:
    case ERROR.OPERATING_SYSTEM:
      return {
        detail: `access to the NVIDIA driver is denied (${errorName(code)})`,
        fix: "Give this user read and write access to /dev/nvidiactl and /dev/nvidia*, often through the video group.",
      };
    default:
      return {
        detail: `the NVIDIA driver cannot be used (${errorName(code)})`,
        fix: "Check `nvidia-smi` and the kernel log. A container that lost its devices, as after `systemctl daemon-reload`, has to be recreated.",
      };
  }
}

export function processFailure({ kind, detail }: Failure): Note {
  const fix =
    kind === "error" ? "It is tried again by itself. Check the limits on processes and open files." : undefined;
  return { detail: `the NVML process ${detail}`, fix: fix ?? NOT_ANSWERING.fix };
}

export const HUNG = "a driver call for it does not return";

/** For a GPU whose reading has expired although no call for it has stalled. */
export const NOT_READ: Note = {
  detail: "it has not been read in time",
  fix: "This need not be the GPU's fault: the machine may be overloaded, or the driver held up by another GPU.",
};

export const DRIVER_STUCK: Note = {
  detail: "the NVIDIA driver answers for no GPU; a call is stuck, probably on the driver's global lock",
  fix: "This is no fault of each GPU. Run `nvidia-smi`: if that hangs too, look in the kernel log for NVRM messages and blocked tasks, and reboot if it lasts. The GPUs are read again as soon as the driver answers.",
};

export const SLOW_DRIVER: Note = {
  detail: "the NVIDIA driver is slow, so the GPUs are read less often than --interval asks",
  fix: "Totals stay right, but short peaks can be missed. Other monitors slow the driver down, and so does persistence mode being off (`nvidia-smi -pm 1`).",
};

/** A `downReason`. */
export function gpuFailure(failure: Failure): string {
  return failure.kind === "crashed" ? `reading it crashes the driver library (the process ${failure.detail})` : HUNG;
}

const GPU_FAULTS: Record<number, string> = {
  [ERROR.GPU_IS_LOST]: "it has fallen off the bus or cannot be reached",
  [ERROR.RESET_REQUIRED]: "it needs a reset",
  [ERROR.INSUFFICIENT_POWER]: "its power cables are not attached properly",
  [ERROR.IRQ_ISSUE]: "the kernel has found a problem with its interrupts",
  [ERROR.NO_PERMISSION]: "this user may not open it",
};

/** A `downReason`. */
export function gpuFault(code: number): string {
  return `${GPU_FAULTS[code] ?? "the driver cannot read it"} (${errorName(code)})`;
}

const LIMITED: Record<Limit, string> = {
  gpus: "GPUs are read",
  migDevices: "MIG devices of a GPU are read",
  xidCodes: "different XIDs of a GPU are counted",
};

export function passedLimit(limit: Limit): Note {
  return { detail: `only the first ${LIMITS[limit]} ${LIMITED[limit]}` };
}

export function refusedCalls(functions: readonly string[]): Note {
  return {
    detail: `the driver refuses some readings to this user: ${functions.join(", ")}`,
    fix: "Run as root. In a container on a MIG node, also set NVIDIA_MIG_MONITOR_DEVICES=all and add CAP_SYS_ADMIN.",
  };
}
