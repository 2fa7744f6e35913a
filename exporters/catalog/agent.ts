import type { Finding } from "../../agent/model/finding.ts";
import { SOURCE_STATES, type SourceStatus } from "../../agent/model/snapshot.ts";
import { counter, gauge } from "./define.ts";
import { type Family, familiesOf, type Scope } from "./family.ts";
import { DEVICE_LABELS, node } from "./scopes.ts";

const findings: Scope<Finding> = {
  labels: ["kind", "severity", ...DEVICE_LABELS, "endpoint"],
  items: (snapshot) => snapshot.findings,
  values({ kind, severity, device, uuid, endpoint }, snapshot) {
    // Just after a restart a stored fault's device may not be listed yet, and its series must keep its labels.
    const owners = [...snapshot.devices, ...(snapshot.unlistedDevices ?? [])];
    const vendor = uuid && owners.find((one) => one.uuid === uuid)?.vendor;
    // Written empty, because the Prometheus Operator gives its targets an `endpoint` label too.
    return [kind, severity, vendor, device, uuid, endpoint ?? ""];
  },
};

const sources: Scope<SourceStatus> = {
  labels: ["source"],
  items: (snapshot) => snapshot.sources,
  values: ({ source }) => [source],
};

export const AGENT_FAMILIES: Family[] = [
  ...familiesOf(findings, [
    gauge("finding", "1 while a finding holds. Its evidence and advice are in the snapshot.", () => 1),
  ]),
  ...familiesOf(sources, [
    gauge("source_state", "1 for the source's current state, 0 for the others.", {
      labels: ["state"],
      read(source, emit) {
        for (const state of SOURCE_STATES) emit(state === source.state, [state]);
      },
    }),
    gauge(
      "source_last_success_timestamp_seconds",
      "When the source last gave a sample.",
      ({ lastSuccess }) => lastSuccess && lastSuccess / 1000,
    ),
    gauge("source_duration_seconds", "How long the source's last sample took.", (source) => source.durationSeconds),
    gauge(
      "source_period_seconds",
      "Time between two readings of a device. It exceeds the interval while the driver is slow.",
      ({ driver }) => driver?.periodSeconds,
    ),
    counter(
      "agent_driver_calls_total",
      "Calls that the agent has made into the vendor's library.",
      ({ driver }) => driver?.calls,
    ),
    counter("agent_driver_seconds_total", "Time that those calls have taken.", ({ driver }) => driver?.seconds),
  ]),
  ...familiesOf(node, [
    gauge("build_info", "The agent's version, and whether its data is synthetic.", {
      labels: ["version", "demo"],
      read: ({ agent }, emit) => emit(1, [agent.version, String(agent.demo)]),
    }),
  ]),
];

/** The main process's own cost. It is not part of a snapshot, so it is read when one is rendered. */
export const SELF_METRICS: readonly (Pick<Family, "name" | "unit" | "help"> & {
  type: "gauge" | "counter";
  read(): number;
})[] = [
  {
    name: "accel_agent_cpu_seconds_total",
    type: "counter",
    unit: "seconds",
    help: "CPU time of the agent's main process.",
    read() {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1e6;
    },
  },
  {
    name: "accel_agent_resident_memory_bytes",
    type: "gauge",
    unit: "bytes",
    help: "Resident memory of the agent's main process.",
    read: () => process.memoryUsage.rss(),
  },
  {
    name: "accel_agent_start_time_seconds",
    type: "gauge",
    unit: "seconds",
    help: "When the agent started, in Unix time.",
    read: () => Math.round(performance.timeOrigin) / 1000,
  },
];
