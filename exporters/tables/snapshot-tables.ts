// A snapshot as tables of plain text, shared by the status page, `snapshot` and `doctor`.
import { type Activity, type Device, LANES } from "../../agent/model/device.ts";
import { healthOf, verdictInWords } from "../../agent/model/health.ts";
import { missingFigures } from "../../agent/model/missing-figures.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Table, TableRow } from "../../common/table.ts";
import {
  ABSENT,
  formatByteRate,
  formatBytes,
  formatCelsius,
  formatJoules,
  formatNumber,
  formatPercent,
  formatSeconds,
  formatWatts,
} from "../../common/text/format.ts";

export const DEMO_NOTICE = "DEMO: synthetic data, not this machine";

function outOf(used: number | undefined, total: number | undefined, format: (value?: number) => string): string {
  return total === undefined ? format(used) : `${format(used)} / ${format(total)}`;
}

function fixText(fix: string | undefined): string | undefined {
  return fix && `Fix: ${fix}`;
}

function namesOf(snapshot: Snapshot, uuids: string[]): string {
  return snapshot.devices.flatMap(({ uuid, device }) => (uuids.includes(uuid) ? [device] : [])).join(",") || ABSENT;
}

export function hostLine({ host }: Snapshot): string {
  return [
    `CPU ${formatPercent(host.cpuUtilization)}`,
    `RAM ${outOf(host.memoryUsedBytes, host.memoryTotalBytes, formatBytes)}`,
    `disk read ${formatByteRate(host.diskReadBytesPerSecond)}`,
    `network in ${formatByteRate(host.networkReceivedBytesPerSecond)}`,
  ].join(", ");
}

export function deviceTable({ devices }: Snapshot): Table {
  const memory = (device: Device): string =>
    outOf(device.memoryUsedBytes, device.memoryTotalBytes, formatBytes) +
    (device.memoryKind === "unified" ? " (unified)" : "");
  return {
    title: "Devices",
    columns: ["Device", "Model", "State", "Util", "Memory", "Power", "Temp"],
    empty: "No accelerator was found. `accelens doctor` says why.",
    rows: devices.map((device) => ({
      cells: [
        device.device,
        device.model ?? ABSENT,
        device.up ? "up" : "DOWN",
        formatPercent(device.utilization),
        memory(device),
        outOf(device.powerWatts, device.powerLimitWatts, formatWatts),
        formatCelsius(device.temperatureCelsius?.core),
      ],
      remarks: [device.downReason],
      alarm: device.up ? undefined : "critical",
    })),
  };
}

export function laneTable({ devices }: Snapshot): Table {
  const measured = devices
    .flatMap((device): [string, Activity][] => [
      [device.device, device],
      ...(device.partitions ?? []).map((one): [string, Activity] => [`${device.device}/${one.partition}`, one]),
    ])
    .filter(([, { lanes }]) => LANES.some((lane) => lanes?.[lane] !== undefined));
  const shown = LANES.filter((lane) => measured.some(([, { lanes }]) => lanes?.[lane] !== undefined));
  return {
    title: "Lanes",
    columns: ["Device", ...shown],
    rows: measured.map(([name, { lanes }]) => ({
      cells: [name, ...shown.map((lane) => formatPercent(lanes?.[lane]))],
    })),
  };
}

/** Devices that lack lanes for the same reason share a row. */
export function missingLaneTable(snapshot: Snapshot): Table {
  const hints = new Set(snapshot.devices.flatMap(({ laneHint }) => laneHint ?? []));
  const lacking = (hint: string): string[] =>
    snapshot.devices.flatMap(({ uuid, laneHint }) => (laneHint === hint ? [uuid] : []));
  return {
    title: "Missing lanes",
    columns: ["Devices"],
    rows: [...hints].map((hint) => ({ cells: [namesOf(snapshot, lacking(hint))], remarks: [hint] })),
  };
}

export function engineTable(snapshot: Snapshot): Table {
  return {
    title: "Engines",
    columns: ["Endpoint", "Engine", "Model", "Role", "Devices", "Run", "Wait", "KV", "Tok/s", "Per token", "TTFT p95"],
    rows: snapshot.engines.map((engine) => ({
      cells: [
        engine.endpoint,
        engine.rank === undefined ? engine.engine : `${engine.engine}/${engine.rank}`,
        engine.model ?? ABSENT,
        engine.role ?? ABSENT,
        namesOf(snapshot, engine.devices),
        formatNumber(engine.requestsRunning),
        formatNumber(engine.requestsWaiting),
        formatPercent(engine.kvUsage),
        formatNumber(engine.rates.generatedTokensPerSecond),
        formatJoules(engine.rates.joulesPerToken),
        formatSeconds(engine.rates.p95Seconds?.ttft),
      ],
    })),
  };
}

/** What an endpoint says of its own statistics is left to `endpointTable`. */
export function missingFigureTable(snapshot: Snapshot): Table {
  return {
    title: "Missing engine figures",
    columns: ["Endpoint", "Figure"],
    rows: missingFigures(snapshot)
      .filter(({ figure }) => figure !== "statistics")
      .map(({ endpoint, figure, detail, fix }) => ({ cells: [endpoint, figure], remarks: [detail, fixText(fix)] })),
  };
}

export function workloadTable(snapshot: Snapshot): Table {
  return {
    title: "Workloads",
    columns: ["Workload", "Namespace", "Device", "Active", "Memory", "Power"],
    rows: snapshot.workloads.flatMap(({ name, namespace, shares }) =>
      shares.map((share) => ({
        cells: [
          name,
          namespace ?? ABSENT,
          namesOf(snapshot, [share.uuid]),
          formatPercent(share.activeRatio),
          formatBytes(share.memoryBytes),
          formatWatts(share.powerWatts),
        ],
      })),
    ),
  };
}

export function endpointTable({ endpoints }: Snapshot): Table {
  return {
    title: "Endpoints",
    columns: ["Endpoint", "State", "Origin"],
    rows: endpoints.map(({ endpoint, up, origin, detail, fix }) => ({
      cells: [endpoint, up ? "up" : "DOWN", origin],
      remarks: [detail, fixText(fix)],
      alarm: up ? undefined : "warning",
    })),
  };
}

/** The verdict in its title, and a row for each reason and blind spot. */
export function verdictTable(snapshot: Snapshot): Table {
  const health = healthOf(snapshot);
  const alarm = health.verdict === "drain" ? "critical" : "warning";
  const reasons = health.reasons.map(
    ({ kind, device, summary }): TableRow => ({ cells: [kind, device ?? ABSENT], remarks: [summary], alarm }),
  );
  const blindSpots = health.blindSpots.map(
    ({ source, summary, fix }): TableRow => ({ cells: ["blind spot", source], remarks: [summary, fixText(fix)] }),
  );
  return {
    title: `Verdict: ${verdictInWords(health)}`,
    columns: ["Reason", "Subject"],
    empty: "This node can take work.",
    rows: [...reasons, ...blindSpots],
  };
}

export function findingTable({ findings }: Snapshot): Table {
  return {
    title: "Findings",
    columns: ["Severity", "Kind", "Subject"],
    empty: "None so far.",
    rows: findings.map((finding) => ({
      cells: [finding.severity, finding.kind, finding.device ?? finding.endpoint ?? ABSENT],
      remarks: [finding.summary, `Evidence: ${finding.evidence.join("; ")}`, `Advice: ${finding.advice}`],
      alarm: finding.severity === "info" ? undefined : finding.severity,
    })),
  };
}

export function sourceTable({ sources }: Pick<Snapshot, "sources">): Table {
  return {
    title: "Sources",
    columns: ["Source", "State"],
    rows: sources.map(({ source, state, detail, fix, notes = [] }) => ({
      cells: [source, state],
      remarks: [detail, fixText(fix), ...notes.flatMap((note) => [note.detail, fixText(note.fix)])],
      alarm: state === "failed" ? "critical" : state === "degraded" ? "warning" : undefined,
    })),
  };
}
