import { basename } from "node:path";
import type { Source, SourceContext, SourceResult } from "../core/source.ts";
import { Backoff } from "../driver/backoff.ts";
import { sysRoot } from "../settings/common.ts";
import { counted } from "../text/format.ts";
import { findProgram } from "./find.ts";
import { ToolRunner } from "./runner.ts";
import type { Reader, Reading, ToolVendor } from "./vendor.ts";

/** Each command has a shorter deadline of its own, which gives a better reason. */
const DEADLINE_MS = 20_000;

function resultOf(file: string, { devices, at, answers }: Reading, hadDevices: boolean): SourceResult {
  const problems = answers.flatMap((answer) => answer.problem ?? []).join("; ");
  const fix = `Run ${file} as the agent's user, and check that the driver is loaded and its device files can be opened.`;
  if (devices.length === 0) {
    const state = problems || hadDevices ? "failed" : "absent";
    return { state, detail: problems || `${file} lists no device`, fix };
  }
  const units = new Set(answers.flatMap((answer) => [...(answer.unknownUnits ?? [])]));
  const notes = [...units]
    .slice(0, 10)
    .map((unit) => ({ detail: `${basename(file)} prints ${unit}, which is left out` }));
  const facts = { devices: devices.map((device) => ({ at, device })) };
  const down = devices.filter((device) => !device.up).map((device) => `${device.device} is down: ${device.downReason}`);
  const result = { facts, notes: notes.length > 0 ? notes : undefined };
  if (problems || down.length > 0) return { ...result, state: "degraded", detail: problems || down[0], fix };
  return { ...result, state: "ok", detail: `${counted(devices.length, "device")} through ${file}` };
}

/** Finds a vendor's command, and reports what its reader makes of it. */
export function toolSource(vendor: ToolVendor, { setting, clock }: SourceContext): Source {
  const named = setting(vendor.command);
  const programs = named === undefined ? vendor.programs : [named];
  const absent: SourceResult = {
    state: "absent",
    detail: `${programs.join(" or ")} was not found`,
    fix: `${vendor.install} --${vendor.command.flag} names the command where it is not on PATH.`,
  };
  const runner = new ToolRunner();
  const readers = new Map<string, Reader>();
  // A tool that keeps failing, as without its driver, would otherwise be started several times a second for good.
  const backoff = new Backoff(clock, 250, 4000);
  /** The command that has listed devices. */
  let chosen: string | undefined;
  let last = absent;

  async function read(file: string): Promise<Reading> {
    const reader = readers.get(file) ?? (await vendor.load())({ file, runner, clock }, setting(sysRoot));
    readers.set(file, reader);
    return reader();
  }

  async function readFirstOf(files: readonly string[]): Promise<SourceResult> {
    let failure: SourceResult | undefined;
    for (const file of files) {
      const reading = await read(file);
      const result = resultOf(file, reading, chosen !== undefined);
      if (result.facts) {
        chosen = file;
        return result;
      }
      failure ??= result;
      if (reading.answers.some((answer) => answer.hung)) break;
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
    name: vendor.name,
    phase: "hardware",
    deadlineMs: DEADLINE_MS,
    sample() {
      if (!backoff.due) return last;
      if (chosen && findProgram(chosen, [])) return sample([chosen]);
      const files = programs.flatMap((program) => findProgram(program, vendor.folders) ?? []);
      return files.length > 0 ? sample(files) : absent;
    },
    close: () => runner.close(),
  };
}
