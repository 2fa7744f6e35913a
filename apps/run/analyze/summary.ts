import type { Device } from "../../../agent/model/device.ts";
import { type Finding, SEVERITIES } from "../../../agent/model/finding.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Share } from "../../../agent/model/workload.ts";
import { maxAgeMs } from "../../../common/clock.ts";
import { sumOf } from "../../../common/figures.ts";
import { workloadsBesideJobs } from "../../../exporters/tables/job-table.ts";
import type { RunResult } from "../../../toolkit/clients/recording/run-result.ts";
import { type RecordedSnapshot, RecordingStream } from "../../../toolkit/clients/recording/stream.ts";
import {
  DEVICE_FIGURES,
  ENGINE_FIGURES,
  JOB_FIGURES,
  LANE_FIGURES,
  NODE_FIGURES,
  type TimedEngine,
  type Values,
} from "./figures.ts";
import { Curves } from "./plots.ts";
import { MAX_SUBJECTS, type Row, Tracker } from "./tracker.ts";

export interface DeviceRow extends Row {
  uuid: string;
  model: string | undefined;
}

export interface EngineRow extends Row {
  /** Says what it is without its address, which may differ from run to run. */
  identity: string;
}

/** A finding as it was last seen, and the time for which it stood. */
export interface LastingFinding extends Finding {
  seconds: number;
}

export interface Summary {
  path: string;
  host: string | undefined;
  demo: boolean;
  /** Unix milliseconds. */
  startedAt: number;
  snapshots: number;
  durationSeconds: number;
  /** The duration without its gaps. Every figure is of this time alone. */
  measuredSeconds: number;
  gaps: number;
  restarts: number;
  damage: string | undefined;
  failedSources: string[];
  /** There were more jobs or engines than are kept. */
  truncated: boolean;
  run: RunResult | undefined;
  energyJoules: number | undefined;
  values: Values;
  devices: DeviceRow[];
  engines: EngineRow[];
  jobs: Row[];
  /** Worst first. */
  findings: LastingFinding[];
  curves: Curves;
}

/** The time since the snapshot before. Nobody knows what ran in a gap or across a restart, so it is absent there. */
function stepOf(now: RecordedSnapshot, before: RecordedSnapshot | undefined): number | undefined {
  if (!before || now.restarted) return undefined;
  const seconds = now.elapsedSeconds - before.elapsedSeconds;
  return seconds * 1000 <= maxAgeMs(before.snapshot.agent.intervalSeconds * 1000) ? seconds : undefined;
}

function addEngines(engines: Tracker<TimedEngine>, snapshot: Snapshot): void {
  for (const engine of snapshot.engines) {
    const at = snapshot.endpoints.find(({ endpoint }) => endpoint === engine.endpoint)?.at ?? snapshot.at;
    const latest = engines.latest(engine.id);
    // Energy moves on between two readings of an engine and its tokens do not, so only a new reading counts.
    engines.add(engine.id, latest?.seconds === at / 1000 ? latest : { engine, seconds: at / 1000 });
  }
}

/** A program that is started many times is one row, since its name is what two recordings have in common. */
function addJobs(jobs: Tracker<readonly Share[]>, snapshot: Snapshot): void {
  const sharesByName = new Map<string, Share[]>();
  for (const { name, shares } of [...(snapshot.jobs ?? []), ...workloadsBesideJobs(snapshot)]) {
    sharesByName.set(name, [...(sharesByName.get(name) ?? []), ...shares]);
  }
  for (const [name, shares] of sharesByName) jobs.add(name, shares);
}

function addFindings(findings: Map<string, LastingFinding>, snapshot: Snapshot, seconds: number): void {
  for (const finding of snapshot.findings) {
    const key = `${finding.kind} ${finding.severity} ${finding.uuid ?? finding.endpoint}`;
    const known = findings.get(key);
    if (known || findings.size < MAX_SUBJECTS || finding.severity === "critical") {
      findings.set(key, { ...finding, seconds: (known?.seconds ?? 0) + seconds });
    }
  }
}

function engineNames({ engine }: TimedEngine): Pick<EngineRow, "name" | "identity"> {
  const rank = engine.rank && engine.rank !== "0" ? ` rank ${engine.rank}` : "";
  const identity = `${engine.engine} ${engine.model ?? ""} ${engine.role ?? ""}${rank}`;
  return { name: `${engine.model ?? engine.engine}${rank} at ${engine.endpoint}`, identity };
}

/** Reads a recording once, in memory that does not depend on its length. */
export function summarize(path: string): Summary {
  const recording = new RecordingStream(path);
  const node = new Tracker(NODE_FIGURES);
  const devices = new Tracker<Device>([...DEVICE_FIGURES, ...LANE_FIGURES]);
  const engines = new Tracker(ENGINE_FIGURES);
  const jobs = new Tracker(JOB_FIGURES);
  const findings = new Map<string, LastingFinding>();
  const failedSources = new Set<string>();
  const curves = new Curves();
  const counts = { snapshots: 0, measuredSeconds: 0, gaps: 0, restarts: 0 };
  let demo = false;
  let first: RecordedSnapshot | undefined;
  let last: RecordedSnapshot | undefined;
  for (const recorded of recording.snapshots()) {
    const { snapshot } = recorded;
    const seconds = stepOf(recorded, last);
    counts.snapshots++;
    counts.measuredSeconds += seconds ?? 0;
    if (recorded.restarted) counts.restarts++;
    else if (last && seconds === undefined) counts.gaps++;
    for (const tracker of [node, devices, engines, jobs]) tracker.advance(seconds);
    node.add("node", snapshot);
    for (const device of snapshot.devices) devices.add(device.uuid, device);
    addEngines(engines, snapshot);
    addJobs(jobs, snapshot);
    addFindings(findings, snapshot, seconds ?? 0);
    for (const { source, state } of snapshot.sources) if (state === "failed") failedSources.add(source);
    curves.add(snapshot, recorded.elapsedSeconds, seconds === undefined);
    demo ||= snapshot.agent.demo;
    first ??= recorded;
    last = recorded;
  }
  const deviceRows = devices.rows(({ device, uuid, model }) => ({ name: device, uuid, model }));
  return {
    path,
    host: last?.snapshot.host.hostname,
    demo,
    startedAt: first?.snapshot.time ?? 0,
    durationSeconds: last?.elapsedSeconds ?? 0,
    ...counts,
    damage: recording.damage,
    failedSources: [...failedSources],
    truncated: engines.isFull || jobs.isFull,
    // In files that were joined, the result would be that of the last part alone.
    run: counts.restarts === 0 ? recording.run : undefined,
    energyJoules: sumOf(deviceRows, ({ values }) => values.energyJoules),
    values: node.rows(() => ({}))[0]?.values ?? {},
    devices: deviceRows,
    engines: engines.rows(engineNames),
    jobs: jobs.rows((_, name) => ({ name })),
    findings: [...findings.values()].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
    curves,
  };
}
