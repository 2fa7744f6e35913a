import { basename } from "node:path";
import { Aliases } from "./aliases.ts";
import type { Call, Capture, LibraryCapture, ToolCapture } from "./format.ts";
import { maskMessage, maskOutput, scrub } from "./mask-output.ts";
import { PROCESS_ATTRIBUTES, PROCESS_COMMANDS } from "./vendor-masking.ts";

const IDENTIFIER_KEYS = new Set(["uuid", "uuids", "card", "serial"]);
const IDENTIFIER_CALL = /UUID|Serial/;

/** Masks plain data by the names of its fields, and keeps its type. */
function maskData<T>(data: T, aliases: Aliases, key = ""): T {
  const masked = (value: unknown): unknown => {
    if (typeof value === "number") return key === "pid" ? aliases.pid(value) : value;
    if (Array.isArray(value)) return value.map((item) => maskData(item, aliases, key));
    if (typeof value === "object" && value !== null)
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, maskData(item, aliases, name)]));
    if (typeof value !== "string") return value;
    if (key === "name") return aliases.command(value);
    return IDENTIFIER_KEYS.has(key) ? aliases.identifier(value) : aliases.text(value);
  };
  return masked(data) as T;
}

function maskLibrary<Plan>(library: LibraryCapture<Plan>, aliases: Aliases): LibraryCapture<Plan> {
  const maskCall = (call: Call): Call => ({
    ...call,
    wrote: maskData(call.wrote, aliases, IDENTIFIER_CALL.test(call.call) ? "uuid" : ""),
  });
  return {
    plan: maskData(library.plan, aliases),
    failure: library.failure && aliases.message(library.failure),
    missingSymbols: library.missingSymbols,
    samples: library.samples.map((sample) => ({ ...sample, calls: sample.calls.map(maskCall) })),
  };
}

/** In an attribute that lists processes, each line begins with a PID and a context, and the agent reads no more of it. */
function maskAttribute(path: string, text: string, aliases: Aliases): string {
  if (!PROCESS_ATTRIBUTES.has(basename(path))) return maskMessage(text, false, aliases);
  return text.replace(/[^\n]+/g, (line) => {
    const [head = "", pid, context] = /^\s*(\d+)(\s*,\s*\d*)/.exec(line) ?? [];
    return (pid ? `${aliases.pid(Number(pid))}${context}` : "") + scrub(line.slice(head.length));
  });
}

function maskTool(tool: ToolCapture, aliases: Aliases): ToolCapture {
  const runs = tool.runs.map((run) => {
    const listsProcesses = PROCESS_COMMANDS.has(run.args[0] ?? "");
    const masked = (lines: string[], mask: typeof maskOutput): string[] =>
      lines.length > 0 ? mask(lines.join("\n"), listsProcesses, aliases).split("\n") : [];
    return { ...run, stdout: masked(run.stdout, maskOutput), stderr: masked(run.stderr, maskMessage) };
  });
  const attributes = Object.entries(tool.attributes).map(([path, text]) => [path, maskAttribute(path, text, aliases)]);
  return { ...tool, program: aliases.text(tool.program), runs, attributes: Object.fromEntries(attributes) };
}

export function maskCapture(capture: Capture): Capture {
  const aliases = new Aliases();
  const pass = (): Capture => ({
    ...capture,
    devices: maskData(capture.devices, aliases),
    nvml: capture.nvml && maskLibrary(capture.nvml, aliases),
    dcgm: capture.dcgm && maskLibrary(capture.dcgm, aliases),
    tools: capture.tools.map((tool) => maskTool(tool, aliases)),
  });
  // The first pass only learns: a message can name a process before the list of processes does.
  pass();
  return pass();
}
