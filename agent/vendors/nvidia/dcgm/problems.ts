import { DcgmError, STATUS } from "../../../../native-bindings/dcgm/constants.ts";
import type { SourceState } from "../../../model/snapshot.ts";

/** How soon it is worth trying again. */
export type RetryUrgency = "soon" | "later" | "rarely";

interface Explanation {
  state: SourceState;
  pace: RetryUrgency;
  detail: string;
  fix?: string;
}

/** Every reason why DCGM gives a GPU no lanes. */
const EXPLANATIONS = {
  geforce: { state: "absent", pace: "rarely", detail: "DCGM has no profiling counters for GeForce cards" },
  unsupported: {
    state: "absent",
    pace: "rarely",
    detail: "DCGM has no profiling counters for this model: it needs a data-centre GPU, Volta or newer",
  },
  not_installed: {
    state: "absent",
    pace: "soon",
    detail: "DCGM is not installed",
    fix: "Install NVIDIA's package datacenter-gpu-manager-4-cuda12, or name libdcgm with --dcgm-library.",
  },
  no_module: {
    state: "absent",
    pace: "rarely",
    detail: "DCGM could not load its profiling module, which supports only data-centre GPUs",
    fix: "On a data-centre GPU, install datacenter-gpu-manager-4-proprietary and restart the host engine.",
  },
  unloadable: {
    state: "failed",
    pace: "rarely",
    detail: "libdcgm could not be loaded",
    fix: "Check --dcgm-library, or install DCGM 3 or 4 again.",
  },
  no_permission: {
    state: "failed",
    pace: "rarely",
    detail: "DCGM has no permission to read the profiling counters",
    fix: "Run nv-hostengine as root (systemctl start nvidia-dcgm), or run accelens as root with CAP_SYS_ADMIN.",
  },
  in_use: {
    state: "degraded",
    pace: "later",
    detail: "the profiling counters are in use by a profiler, dcgm-exporter or another accelens",
    fix: "Lanes return when it ends. Monitors can share the counters through one nv-hostengine.",
  },
  paused: {
    state: "degraded",
    pace: "later",
    detail: "DCGM gives blank values: its profiling is paused, as for a profiler in use",
    fix: "When the profiler has ended, run `dcgmi profile --resume`.",
  },
  unreachable: {
    state: "failed",
    pace: "soon",
    detail: "DCGM's host engine does not answer",
    fix: "Check that nv-hostengine runs, and --dcgm-host. accelens connects again by itself.",
  },
  mismatch: {
    state: "failed",
    pace: "rarely",
    detail: "libdcgm does not match its host engine, or is not version 3 or 4",
    fix: "Name a libdcgm of the host engine's major version with --dcgm-library.",
  },
  unknown_gpu: {
    state: "failed",
    pace: "later",
    detail: "DCGM does not list this GPU",
    fix: "Check that the host engine is this node's own, and compare `dcgmi discovery --list`.",
  },
  full: {
    state: "failed",
    pace: "later",
    detail: "the host engine has no room for another group",
    fix: "Remove unused ones with `dcgmi group` and `dcgmi fieldgroup`, or restart the host engine.",
  },
  stale: {
    state: "failed",
    pace: "soon",
    detail: "DCGM has no current values",
    fix: "accelens sets its watches up again. If this lasts, restart the host engine.",
  },
  slow: {
    state: "degraded",
    pace: "soon",
    detail: "DCGM is slow to set up",
    fix: "accelens gives each step a minute, and then starts it again.",
  },
  handover: { state: "degraded", pace: "soon", detail: "a host engine has started, and replaces the embedded one" },
  broken: {
    state: "failed",
    pace: "soon",
    detail: "DCGM failed",
    fix: "accelens starts it again. If this lasts, restart the host engine, or turn DCGM off with --no-dcgm.",
  },
} as const satisfies Record<string, Explanation>;

export interface Problem {
  kind: keyof typeof EXPLANATIONS;
  /** DCGM's or the system's own words. */
  cause?: string;
}

export function explain({ kind, cause }: Problem): Explanation {
  const explanation: Explanation = EXPLANATIONS[kind];
  return cause ? { ...explanation, detail: `${explanation.detail} (${cause})` } : explanation;
}

const KINDS_BY_STATUS: Record<number, Problem["kind"]> = {
  [STATUS.notSupported]: "unsupported",
  [STATUS.profilingNotSupported]: "unsupported",
  [STATUS.moduleNotLoaded]: "no_module",
  [STATUS.noPermission]: "no_permission",
  [STATUS.requiresRoot]: "no_permission",
  [STATUS.inUse]: "in_use",
  // What DCGM really returns while Nsight, CUPTI or a second engine holds the counters.
  [STATUS.profilingLibraryError]: "in_use",
  [STATUS.paused]: "paused",
  [STATUS.connectionNotValid]: "unreachable",
  [STATUS.timeout]: "unreachable",
  [STATUS.versionMismatch]: "mismatch",
  [STATUS.limitReached]: "full",
};

export function kindOfStatus(status: number): Problem["kind"] | undefined {
  return KINDS_BY_STATUS[status];
}

/** Throws again what did not come from DCGM. */
export function problemOf(error: unknown): Problem {
  if (!(error instanceof DcgmError)) throw error;
  return { kind: kindOfStatus(error.status) ?? "broken", cause: error.message };
}
