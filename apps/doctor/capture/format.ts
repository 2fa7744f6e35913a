// A capture: what the drivers and tools of one machine said, and the devices that were made of it.
import type { Device } from "../../../agent/model/device.ts";
import type { DcgmPlan, NvmlPlan } from "./procedures.ts";

export const CAPTURE_FORMAT = "accelens-capture";
export const CAPTURE_VERSION = 1;
/** Stands in for the name of the machine. */
export const MASKED_HOST = "host";

/** An integer beyond 2^53, and a float that is not finite, are strings. */
export type Value = number | string | null | Value[] | { [field: string]: Value };

export interface Call {
  call: string;
  /** The inputs that decide the answer. */
  given: Value[];
  returns: Value;
  /** The outputs of a call that succeeded, in the order of the parameters. */
  wrote?: Value[];
  /** When it returned, since its process started. */
  ms: number;
  /** How long it took. Older captures lack this. */
  tookMs?: number;
}

export interface Sample {
  /** When it began: since its process started, and in Unix milliseconds. */
  ms: number;
  time: number;
  calls: Call[];
}

/** One process's calls into one library. */
export interface LibraryCapture<Plan> {
  plan: Plan;
  missingSymbols: string[];
  samples: Sample[];
  /** Why the samples stop short, if they do. */
  failure?: string;
}

export interface ToolRun {
  args: readonly string[];
  /** Line by line. */
  stdout: string[];
  stderr: string[];
  failure?: { kind: "refused" | "hung" | "broken"; detail: string };
  /** How long it ran. Older captures lack this. */
  tookMs?: number;
}

export interface ToolCapture {
  source: string;
  program: string;
  runs: ToolRun[];
  /** The driver's attributes that were read, by their path below /sys. */
  attributes: Record<string, string>;
}

export interface Capture {
  format: typeof CAPTURE_FORMAT;
  version: typeof CAPTURE_VERSION;
  note: string;
  accelens: string;
  arch: string;
  /** What a replay must give. */
  devices: Device[];
  nvml?: LibraryCapture<NvmlPlan>;
  dcgm?: LibraryCapture<DcgmPlan>;
  tools: ToolCapture[];
}

const LINE_WIDTH = 200;

function lines(value: unknown, indent: string): string {
  const flat = JSON.stringify(value);
  if (typeof value !== "object" || value === null) return flat;
  // Lines of text stay below one another, so that a table can be read.
  const isText = Array.isArray(value) && value.length > 2 && value.every((item) => typeof item === "string");
  if (indent.length + flat.length <= LINE_WIDTH && !isText) return flat;
  const inner = `${indent}  `;
  const parts = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${inner}${Array.isArray(value) ? "" : `${JSON.stringify(key)}: `}${lines(item, inner)}`);
  return Array.isArray(value) ? `[\n${parts.join(",\n")}\n${indent}]` : `{\n${parts.join(",\n")}\n${indent}}`;
}

/** JSON with one call to a line, where it fits. JSON leaves C1 controls as they are, and a terminal would act on them. */
export function captureText(capture: Capture): string {
  return `${lines(capture, "").replace(/[\u007f-\u009f]/g, " ")}\n`;
}
