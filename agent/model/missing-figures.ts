import type { Snapshot } from "./snapshot.ts";
import type { Engine } from "./workload.ts";

/** Why something is not shown for an engine, and how to get it. */
export interface MissingFigure {
  endpoint: string;
  figure: "statistics" | "devices" | "energy" | "joules per token" | "SLO state";
  detail: string;
  fix?: string;
}

type Reason = Pick<MissingFigure, "detail" | "fix">;

const BY_WORKLOAD = "Use accel_workload_energy_joules_total for the process as a whole";

const UNSEEN: Readonly<Record<NonNullable<Engine["devicesUnseen"]>, Reason>> = {
  "engine-process": {
    detail: "the agent does not see the engine's own process on this node",
    fix: "Run the agent on the engine's node, in the host's PID namespace, and as root or the engine's user. In the chart, set inspectProcesses.",
  },
  "device-processes": {
    detail: "a device does not list its processes, or their PIDs are not the ones that the agent sees",
    fix: "Run the agent in the host's PID namespace, with hostPID: true or docker run --pid=host.",
  },
};

const NO_ENERGY: Readonly<Record<NonNullable<Engine["energyUnknown"]>, Reason>> = {
  "several-models": {
    detail: "one process serves several models, and a device does not say which of them draws its power",
    fix: `${BY_WORKLOAD}, or serve each model from a process of its own.`,
  },
  "rows-left-out": {
    detail: "a limit left out some of its models or ranks, so the share of the others is not known",
    fix: `${BY_WORKLOAD}.`,
  },
  unmeasured: {
    detail: "one of its devices reports no power, or is shared and does not measure each process",
    fix: "If the device is shared, give the engine one of its own, or a MIG instance.",
  },
};

const ONE_ROLE: Reason = {
  detail: "a token costs the energy of prefill and decode together, and this engine does only one of them",
  fix: "The Inference dashboard adds up both roles across all nodes.",
};

const OLD_GAUGES: Reason = {
  detail:
    "TensorRT-LLM refreshes its requests and KV usage only when a request ends, so it may be idle, in a long reply or stalled",
  fix: "Send it one short request to tell which.",
};
const OLD_GAUGES_SECONDS = 15;

export function missingFiguresOf(engine: Engine, { endpoints, devices }: Snapshot): MissingFigure[] {
  const { endpoint, devicesUnseen, energyUnknown, sloUnknown, role, rates, counters } = engine;
  const missing: MissingFigure[] = [];
  const { detail, fix } = endpoints.find((one) => one.endpoint === endpoint) ?? {};
  if (detail) missing.push({ endpoint, figure: "statistics", detail, fix });
  if (engine.engine === "trtllm" && (rates.standstillSeconds ?? 0) >= OLD_GAUGES_SECONDS) {
    missing.push({ endpoint, figure: "statistics", ...OLD_GAUGES });
  }
  if (devicesUnseen && devices.length > 0) missing.push({ endpoint, figure: "devices", ...UNSEEN[devicesUnseen] });
  if (energyUnknown) missing.push({ endpoint, figure: "energy", ...NO_ENERGY[energyUnknown] });
  // It was tied to its pod's allocation, and no process on those devices is known to be its own.
  const isTiedByAllocation = engine.devices.length > 0 && engine.workload === undefined;
  if (isTiedByAllocation && !energyUnknown && engine.powerWatts === undefined && engine.energyJoules === undefined) {
    missing.push({ endpoint, figure: "energy", ...UNSEEN["device-processes"] });
  }
  const decodesForOthers = role === "decode" && counters.peerTransfers && rates.generatedTokensPerSecond;
  if (rates.joulesPerToken === undefined && (role === "prefill" || decodesForOthers)) {
    missing.push({ endpoint, figure: "joules per token", ...ONE_ROLE });
  }
  // A cache manager serves no requests, so nobody misses its SLO state.
  const servesRequests = engine.requestsRunning !== undefined || engine.latency !== undefined;
  if (sloUnknown && servesRequests) missing.push({ endpoint, figure: "SLO state", ...sloUnknown });
  return missing;
}

/** Of all engines. The ranks and models of an endpoint that lack a figure for the same reason are listed once. */
export function missingFigures(snapshot: Snapshot): MissingFigure[] {
  const all = snapshot.engines.flatMap((engine) => missingFiguresOf(engine, snapshot));
  return [...new Map(all.map((one) => [`${one.endpoint} ${one.figure} ${one.detail}`, one])).values()];
}
