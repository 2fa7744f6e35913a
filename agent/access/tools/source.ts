import { basename } from "node:path";
import { Backoff } from "../../../common/backoff.ts";
import { maxAgeMs } from "../../../common/clock.ts";
import { counted } from "../../../common/text/format.ts";
import { interval, sysRoot } from "../../model/settings.ts";
import type { Note } from "../../model/snapshot.ts";
import type { Source, SourceContext, SourceResult } from "../../model/source.ts";
import { findProgram } from "./find.ts";
import { ToolRunner } from "./runner.ts";
import type { ToolReader, ToolReading, VendorTool } from "./vendor-tool.ts";

/** Each command has a shorter deadline of its own, which gives a better reason. */
const DEADLINE_MS = 20_000;
const SICK_DEVICE_FIX = "Look for the driver's messages in the kernel log. A device is listed as up again by itself.";

function unitNotes(file: string, { answers }: ToolReading): Note[] {
  const units = new Set(answers.flatMap((answer) => [...(answer.unknownUnits ?? [])]));
  return [...units].slice(0, 10).map((unit) => ({ detail: `${basename(file)} prints ${unit}, which is left out` }));
}

function slownessNote(file: string): Note {
  return {
    detail: `${basename(file)} is so slow that a reading expires before the next one, and its devices then show as down`,
    fix: "Set --interval to at least the time that one reading takes, which is accel_source_duration_seconds.",
  };
}

/** `most` is the highest number of devices that the tool has listed. */
function resultOf(file: string, { devices, at, answers }: ToolReading, most: number): SourceResult {
  const problems = answers.flatMap((answer) => answer.problem ?? []);
  const fix = `Run ${file} as the agent's user, and check that the driver is loaded and its device files can be opened.`;
  if (devices.length === 0) {
    const state = problems.length > 0 || most > 0 ? "failed" : "absent";
    return { state, detail: problems.join("; ") || `${file} lists no device`, fix };
  }
  const facts = { devices: devices.map((device) => ({ at, device })) };
  const troubles = devices.flatMap(({ up, device, downReason }) => (up ? [] : `${device} is down: ${downReason}`));
  if (devices.length < most) troubles.push(`${basename(file)} lists ${devices.length} of its ${most} devices`);
  const detail = [...problems, ...troubles].join("; ");
  if (detail) return { facts, state: "degraded", detail, fix: problems.length > 0 ? fix : SICK_DEVICE_FIX };
  return { facts, state: "ok", detail: `${counted(devices.length, "device")} through ${file}` };
}

/** Finds a vendor's command, and reports what its reader makes of it. */
export function toolSource(tool: VendorTool, { setting, clock }: SourceContext): Source {
  const named = setting(tool.command);
  const programs = named === undefined ? tool.programs : [named];
  const absent: SourceResult = {
    state: "absent",
    detail: `${programs.join(" or ")} was not found`,
    fix:
      named === undefined
        ? `${tool.install} --${tool.command.flag} names the command where it is not on PATH.`
        : `Correct --${tool.command.flag}, or leave it out to search the usual places.`,
  };
  const runner = new ToolRunner();
  const readers = new Map<string, ToolReader>();
  // A tool that keeps failing, as without its driver, would otherwise be started several times a second for good.
  const backoff = new Backoff(clock, 250, 4000);
  /** The command that has listed devices. */
  let chosen: string | undefined;
  let most = 0;
  let last = absent;
  const slowMs = maxAgeMs(setting(interval)) - setting(interval);

  async function read(file: string): Promise<ToolReading> {
    const reader = readers.get(file) ?? (await tool.load())({ file, runner, clock }, setting(sysRoot));
    readers.set(file, reader);
    return reader();
  }

  async function readFirstOf(files: readonly string[]): Promise<SourceResult> {
    let failure: SourceResult | undefined;
    for (const file of files) {
      const began = clock.now();
      const reading = await read(file);
      const hung = reading.answers.some((answer) => answer.hung);
      const result = resultOf(file, reading, most);
      if (result.facts) {
        chosen = file;
        most = Math.max(most, reading.devices.length);
        const notes = unitNotes(file, reading);
        if (!hung && clock.now() - began > slowMs) notes.push(slownessNote(file));
        return { ...result, notes: notes.length > 0 ? notes : undefined };
      }
      failure ??= result;
      if (hung) break;
    }
    return failure ?? absent;
  }

  async function sample(files: readonly string[]): Promise<SourceResult> {
    last = await readFirstOf(files);
    if (last.facts) backoff.reset();
    else backoff.failed();
    return last;
  }

  return {
    name: tool.name,
    phase: "hardware",
    deadlineMs: DEADLINE_MS,
    sample() {
      if (!backoff.due) return last;
      if (chosen && findProgram(chosen, [])) return sample([chosen]);
      const files = programs.flatMap((program) => findProgram(program, tool.folders) ?? []);
      return files.length > 0 ? sample(files) : absent;
    },
    close: () => runner.close(),
  };
}
