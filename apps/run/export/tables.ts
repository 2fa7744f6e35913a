// The exported tables. Their columns are fixed, so that a header can be written before the data is seen.
import { type Device, type DeviceProcess, LANES, THROTTLE_REASONS } from "../../../agent/model/device.ts";
import { STAGES } from "../../../agent/model/schemas/words.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Engine } from "../../../agent/model/workload.ts";
import { workloadsBesideJobs } from "../../../exporters/tables/job-table.ts";
import type { TableName } from "./settings.ts";

/** It rises when a column changes meaning or goes away. A new column leaves it alone. */
export const EXPORT_VERSION = 1;

export type Cell = string | number | boolean | undefined;
type Column<Subject> = readonly [name: string, cell: (subject: Subject, snapshot: Snapshot) => Cell];

export interface ExportTable {
  columns: readonly string[];
  rowsOf(snapshot: Snapshot): Cell[][];
}

function tableOf<Subject>(
  subjectsOf: (snapshot: Snapshot) => readonly Subject[],
  columns: readonly Column<Subject>[],
): ExportTable {
  const cells = columns.map(([, cell]) => cell);
  return {
    columns: columns.map(([name]) => name),
    rowsOf: (snapshot) => subjectsOf(snapshot).map((subject) => cells.map((cell) => cell(subject, snapshot))),
  };
}

/** As 1 or 0, a column with empty cells stays numeric in pandas, and its mean is a share of the time. */
function oneOrZero(flag: boolean | undefined): number | undefined {
  return flag === undefined ? undefined : Number(flag);
}

function total(counts: Record<string, number> | undefined): number | undefined {
  return counts && Object.values(counts).reduce((sum, count) => sum + count, 0);
}

function deviceName(snapshot: Snapshot, uuid: string): string | undefined {
  return snapshot.devices.find((device) => device.uuid === uuid)?.device;
}

function workloadName(snapshot: Snapshot, id: string | undefined): string | undefined {
  return snapshot.workloads.find((workload) => workload.id === id)?.name;
}

function workloadsOn({ uuid }: Device, snapshot: Snapshot): string | undefined {
  const users = snapshot.workloads.filter(({ shares }) => shares.some((share) => share.uuid === uuid));
  return users.map(({ name }) => name).join(" ") || undefined;
}

const devices = tableOf<Device>(
  (snapshot) => snapshot.devices,
  [
    ["device", (device) => device.device],
    ["uuid", (device) => device.uuid],
    ["vendor", (device) => device.vendor],
    ["model", (device) => device.model],
    ["up", (device) => device.up],
    ["workloads", workloadsOn],
    ["utilization", (device) => device.utilization],
    ["memory_used_bytes", (device) => device.memoryUsedBytes],
    ["memory_total_bytes", (device) => device.memoryTotalBytes],
    ["memory_utilization", (device) => device.memoryUtilization],
    ["power_watts", (device) => device.powerWatts],
    ["power_limit_watts", (device) => device.powerLimitWatts],
    ["energy_joules_total", (device) => device.counters.energyJoules],
    ["temperature_celsius", (device) => device.temperatureCelsius?.core],
    ["memory_temperature_celsius", (device) => device.temperatureCelsius?.memory],
    ["clock_hertz", (device) => device.clockHertz?.core],
    ["memory_clock_hertz", (device) => device.clockHertz?.memory],
    ["fan_ratio", (device) => device.fanRatio],
    ...LANES.map((lane): Column<Device> => [`lane_${lane}`, (device) => device.lanes?.[lane]]),
    ["sm_occupancy", (device) => device.smOccupancy],
    ["pcie_tx_bytes_per_second", (device) => device.pcie?.txBytesPerSecond],
    ["pcie_rx_bytes_per_second", (device) => device.pcie?.rxBytesPerSecond],
    ["nvlink_tx_bytes_per_second", (device) => device.nvlink?.txBytesPerSecond],
    ["nvlink_rx_bytes_per_second", (device) => device.nvlink?.rxBytesPerSecond],
    ...THROTTLE_REASONS.map(
      (reason): Column<Device> => [`throttled_${reason}`, (device) => oneOrZero(device.throttled?.[reason])],
    ),
    ["ecc_corrected_total", (device) => device.counters.eccErrors?.corrected],
    ["ecc_uncorrected_total", (device) => device.counters.eccErrors?.uncorrected],
    ["xid_errors_total", (device) => total(device.counters.xidErrors)],
  ],
);

const jobs = tableOf(
  (snapshot) =>
    [...(snapshot.jobs ?? []), ...workloadsBesideJobs(snapshot)].flatMap((job) =>
      job.shares.map((share) => ({ job, share })),
    ),
  [
    ["job", ({ job }) => job.id],
    ["name", ({ job }) => job.name],
    ["device", ({ share }, snapshot) => deviceName(snapshot, share.uuid)],
    ["uuid", ({ share }) => share.uuid],
    ["memory_bytes", ({ share }) => share.memoryBytes],
    ["active_ratio", ({ share }) => share.activeRatio],
    ["power_watts", ({ share }) => share.powerWatts],
    ["energy_joules_total", ({ share }) => share.energyJoules],
  ],
);

const processes = tableOf<{ device: Device; process: DeviceProcess }>(
  (snapshot) => snapshot.devices.flatMap((device) => (device.processes ?? []).map((process) => ({ device, process }))),
  [
    ["device", ({ device }) => device.device],
    ["uuid", ({ device }) => device.uuid],
    ["partition", ({ process }) => process.partition],
    ["pid", ({ process }) => process.pid],
    ["name", ({ process }) => process.name],
    ["program", ({ process }) => process.program],
    ["user", ({ process }) => process.user],
    ["job", ({ process }) => process.job],
    ["workload", ({ process }, snapshot) => workloadName(snapshot, process.workload)],
    ["memory_bytes", ({ process }) => process.memoryBytes],
    ["utilization", ({ process }) => process.utilization],
    ["host_cpu_cores", ({ process }) => process.hostCpuCores],
    ["host_memory_bytes", ({ process }) => process.hostMemoryBytes],
  ],
);

const engines = tableOf<Engine>(
  (snapshot) => snapshot.engines,
  [
    ["endpoint", (engine) => engine.endpoint],
    ["engine", (engine) => engine.engine],
    ["model", (engine) => engine.model],
    ["rank", (engine) => engine.rank],
    ["role", (engine) => engine.role],
    ["workload", (engine, snapshot) => workloadName(snapshot, engine.workload)],
    ["kv_usage", (engine) => engine.kvUsage],
    ["requests_running", (engine) => engine.requestsRunning],
    ["requests_waiting", (engine) => engine.requestsWaiting],
    ["requests_per_second", (engine) => engine.rates.requestsPerSecond],
    ["prompt_tokens_per_second", (engine) => engine.rates.promptTokensPerSecond],
    ["generated_tokens_per_second", (engine) => engine.rates.generatedTokensPerSecond],
    ["prefix_hit_ratio", (engine) => engine.rates.prefixHitRatio],
    ["joules_per_token", (engine) => engine.rates.joulesPerToken],
    ...STAGES.map((stage): Column<Engine> => [`${stage}_p95_seconds`, (engine) => engine.rates.p95Seconds?.[stage]]),
    ["memory_bytes", (engine) => engine.memoryBytes],
    ["power_watts", (engine) => engine.powerWatts],
    ["energy_joules_total", (engine) => engine.energyJoules],
    ["requests_total", (engine) => engine.counters.requests],
    ["prompt_tokens_total", (engine) => engine.counters.promptTokens],
    ["generated_tokens_total", (engine) => engine.counters.generatedTokens],
    ["preemptions_total", (engine) => engine.counters.preemptions],
  ],
);

const series = tableOf(
  (snapshot) => snapshot.endpoints.flatMap(({ endpoint, series = [] }) => series.map((one) => ({ endpoint, one }))),
  [
    ["endpoint", ({ endpoint }) => endpoint],
    ["name", ({ one }) => one.name],
    ["kind", ({ one }) => one.kind],
    ["value", ({ one }) => one.value],
  ],
);

const host = tableOf(
  (snapshot) => [snapshot.host],
  [
    ["cpu_count", (host) => host.cpuCount],
    ["cpu_utilization", (host) => host.cpuUtilization],
    ["cpu_busiest", (host) => host.cpuBusiest],
    ["cpu_iowait", (host) => host.cpuIowait],
    ["memory_used_bytes", (host) => host.memoryUsedBytes],
    ["memory_total_bytes", (host) => host.memoryTotalBytes],
    ["disk_read_bytes_per_second", (host) => host.diskReadBytesPerSecond],
    ["disk_written_bytes_per_second", (host) => host.diskWrittenBytesPerSecond],
    ["network_received_bytes_per_second", (host) => host.networkReceivedBytesPerSecond],
    ["network_sent_bytes_per_second", (host) => host.networkSentBytesPerSecond],
  ],
);

const findings = tableOf(
  (snapshot) => snapshot.findings,
  [
    ["kind", (finding) => finding.kind],
    ["severity", (finding) => finding.severity],
    ["device", (finding) => finding.device],
    ["endpoint", (finding) => finding.endpoint],
    ["summary", (finding) => finding.summary],
  ],
);

export const TABLES: Record<TableName, ExportTable> = { devices, jobs, processes, engines, series, host, findings };
