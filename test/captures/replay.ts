// Plays a capture back to the real readers and parsers.
import { vi } from "vitest";
import { LOCAL_HOST_ENGINE } from "../../agent/vendors/nvidia/dcgm/settings.ts";
import { DCGM_SIGNATURES } from "../../apps/doctor/capture/dcgm-signatures.ts";
import { type Capture, type LibraryCapture, MASKED_HOST, type ToolCapture } from "../../apps/doctor/capture/format.ts";
import { NVML_SIGNATURES } from "../../apps/doctor/capture/nvml-signatures.ts";
import { type LibraryReading, merged, readDcgm, readNvml, type Setup } from "../../apps/doctor/capture/procedures.ts";
import type { Signatures } from "../../apps/doctor/capture/shapes.ts";
import { VENDOR_TOOLS } from "../../apps/doctor/capture/tools.ts";
import { STATUS } from "../../native-bindings/dcgm/constants.ts";
import { tapLibraries } from "../../native-bindings/ffi.ts";
import { ERROR } from "../../native-bindings/nvml/constants.ts";
import { fakeClock } from "../support/builders.ts";
import { scratch } from "../support/processes.ts";
import { writeTree } from "../support/tool-source.ts";
import { RecordedLibrary } from "./library.ts";

async function replayLibrary<Plan>(
  capture: LibraryCapture<Plan> | undefined,
  signatures: Signatures,
  unknownCall: number,
  read: (plan: Plan, setup: Setup) => LibraryReading | Promise<LibraryReading>,
): Promise<LibraryReading> {
  // A process that hung or crashed gave no devices, and a library that did not load gave no calls.
  if (!capture || capture.failure?.startsWith("its process") || capture.samples[0].calls.length === 0) return {};
  const library = new RecordedLibrary(capture, signatures, unknownCall);
  // Any library that is always there will do, since none of its functions is called.
  tapLibraries(() => library as never);
  const clocks = [
    vi.spyOn(process, "uptime").mockImplementation(() => library.ms / 1000),
    vi.spyOn(Date, "now").mockImplementation(() => library.time),
    vi.spyOn(Atomics, "wait").mockImplementation((_array, _index, _value, ms) => library.wait(ms!) ?? "timed-out"),
  ];
  try {
    return await read(capture.plan, { libraries: ["libc.so.6"], announce() {}, pause: () => library.nextSample() });
  } finally {
    for (const clock of clocks) clock.mockRestore();
  }
}

async function replayTool({ source, program, runs, attributes }: ToolCapture): Promise<LibraryReading> {
  const sys = scratch();
  writeTree(sys, attributes);
  const run = async (_file: string, args: readonly string[]) => {
    const found = runs.find((one) => one.args.join(" ") === args.join(" "));
    if (!found) return { stdout: "", stderr: "", failure: { kind: "refused", detail: "was not captured" } as const };
    return { stdout: found.stdout.join("\n"), stderr: found.stderr.join("\n"), failure: found.failure };
  };
  const reader = await VENDOR_TOOLS.find(({ name }) => name === source)!.load();
  return reader({ file: program, runner: { run }, clock: fakeClock() }, sys)();
}

/** The devices that today's readers make of a capture. */
export async function replay(capture: Capture) {
  const arch = Object.getOwnPropertyDescriptor(process, "arch")!;
  Object.defineProperty(process, "arch", { ...arch, value: capture.arch });
  vi.stubEnv("NODE_NAME", MASKED_HOST);
  try {
    const readings = [
      await replayLibrary(capture.nvml, NVML_SIGNATURES, ERROR.NOT_SUPPORTED, readNvml),
      await replayLibrary(capture.dcgm, DCGM_SIGNATURES, STATUS.notSupported, (plan, setup) =>
        readDcgm(plan, setup, LOCAL_HOST_ENGINE),
      ),
    ];
    for (const tool of capture.tools) readings.push(await replayTool(tool));
    return JSON.parse(JSON.stringify(merged(readings)));
  } finally {
    Object.defineProperty(process, "arch", arch);
    vi.unstubAllEnvs();
  }
}

/**
 * Where the replayed devices differ from the expected ones. A reading that the capture does not expect is allowed,
 * so that a new one breaks no old capture; `null` expects that there is none.
 */
export function differences(expected: any, actual: any, path = "devices"): string[] {
  const differs = [`${path}: expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}`];
  if (expected === null) return actual === undefined ? [] : differs;
  if (typeof expected === "object") {
    if (typeof actual !== "object" || expected.length !== actual.length) return differs;
    // Advice is worded anew from time to time.
    const keys = Object.keys(expected).filter((key) => key !== "laneHint" && key !== "downReason");
    return keys.flatMap((key) => differences(expected[key], actual[key], `${path}.${key}`));
  }
  // These rates divide by a clock that was read between two calls.
  if (/nvlink\.\w+PerSecond$/.test(path)) return Math.abs(actual - expected) <= 0.25 * expected ? [] : differs;
  return expected === actual ? [] : differs;
}
