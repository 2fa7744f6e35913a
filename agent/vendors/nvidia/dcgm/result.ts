import type { Device, DeviceSupplement } from "../../../model/device.ts";
import type { Note, SourceState } from "../../../model/snapshot.ts";
import type { SourceResult } from "../../../model/source.ts";
import { explain } from "./problems.ts";
import type { EngineInfo, GpuReport } from "./protocol.ts";

type NamedReport = GpuReport & Pick<Device, "device" | "laneHint">;

const WORST_FIRST: readonly SourceState[] = ["failed", "degraded", "absent"];

/** A GPU's own hint says why it has no GPM. It is kept unless it only sends the user to DCGM. */
function supplementOf({ uuid, problem, supplement, laneHint: own }: NamedReport): DeviceSupplement {
  if (supplement) return supplement;
  if (own && (problem?.kind === "not_installed" || problem?.kind === "geforce")) return { uuid };
  const { detail, fix } = problem ? explain(problem) : { detail: "DCGM is starting", fix: undefined };
  const lead = own && !own.includes("DCGM") ? `${own} Also,` : "This GPU has no GPM, and";
  return { uuid, laneHint: `${lead} ${detail}.${fix ? ` ${fix}` : ""}` };
}

/** One entry for each text, with the GPUs that it holds for in front. */
function gathered<T extends Note>(reports: readonly NamedReport[], noteOf: (report: GpuReport) => T | undefined): T[] {
  const byDetail = new Map<string, { note: T; devices: string[] }>();
  for (const report of reports) {
    const note = noteOf(report);
    if (!note) continue;
    const entry = byDetail.get(note.detail) ?? { note, devices: [] };
    byDetail.set(note.detail, entry);
    entry.devices.push(report.device);
  }
  return [...byDetail.values()].map(({ note, devices }) => ({
    ...note,
    detail: `${devices.join(", ")}: ${note.detail}`,
  }));
}

function droppedLanesNote({ droppedLanes = [] }: GpuReport): Note | undefined {
  if (droppedLanes.length === 0) return undefined;
  return { detail: `DCGM cannot measure ${droppedLanes.join(", ")} together with the other lanes` };
}

function instancesNote({ lacksInstances }: GpuReport): Note | undefined {
  if (!lacksInstances) return undefined;
  return {
    detail: "DCGM does not list every MIG instance, and those that it lacks have no lanes",
    fix: "Restart the host engine; in a container, set NVIDIA_MIG_MONITOR_DEVICES=all.",
  };
}

/** The source's state, from the reports of all GPUs without GPM. */
export function resultOf(reports: readonly NamedReport[], engine: EngineInfo | undefined): SourceResult {
  const problems = gathered(reports, ({ problem }) => problem && explain(problem)).sort(
    (one, other) => WORST_FIRST.indexOf(one.state) - WORST_FIRST.indexOf(other.state),
  );
  const served = reports.filter(({ supplement }) => supplement).length;
  const warming = reports.some(({ supplement, problem }) => !supplement && !problem);
  const [worst] = problems;

  let headline: Pick<SourceResult, "state" | "detail" | "fix">;
  if (worst && (worst.state !== "absent" || (served === 0 && !warming))) {
    headline = { state: served > 0 ? "degraded" : worst.state, detail: worst.detail, fix: worst.fix };
    problems.shift();
  } else if (served > 0) {
    const name = `DCGM${engine?.version ? ` ${engine.version}` : ""}, ${engine?.embedded ? "embedded" : "host"} engine`;
    headline = { state: "ok", detail: `${name}: lanes of ${served} GPU${served === 1 ? "" : "s"}` };
  } else {
    headline = { state: "degraded", detail: "waiting for DCGM's first values" };
  }
  const notes = [
    ...problems.map(({ detail, fix }) => ({ detail, fix })),
    ...gathered(reports, droppedLanesNote),
    ...gathered(reports, instancesNote),
  ];
  return { ...headline, warming, notes, facts: { supplements: reports.map(supplementOf) } };
}
