import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { parseCommand } from "../../../agent/sources/processes/command.ts";
import { systemClock } from "../../../common/clock.ts";
import { within } from "../../../common/deadline.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import type { Settings } from "../../../common/settings/setting.ts";
import { printable } from "../../../common/text/printable.ts";
import { inheritedDescriptors } from "./descriptors.ts";
import { onExit } from "./exit.ts";
import { Meter } from "./meter.ts";
import { Outputs } from "./outputs.ts";
import { json } from "./settings.ts";
import { dieOf, withSignalsPassedOn } from "./signals.ts";
import { type Ending, summaryOf } from "./summary.ts";

const FLUSH_MS = 200;

function warn(message: string): void {
  process.stderr.write(`accelens: ${printable(message)}\n`);
}

/** The statuses are a shell's: 127 for a command that is not there, and 126 for one that cannot be run. */
function refusal(file: string, error: unknown): number {
  const code = codeOf(error);
  const reasons: Record<string, string> = { ENOENT: "command not found", EACCES: "permission denied" };
  warn(`cannot run ${file}: ${reasons[code ?? ""] ?? messageOf(error)}`);
  return code === "ENOENT" ? 127 : 126;
}

function programOf(words: readonly string[]): string {
  const executable = basename(words[0] ?? "");
  return parseCommand(words.join("\0"), executable.slice(0, 15)).program ?? executable;
}

/** Call this as soon as the command has started. */
function endingOf(
  command: ChildProcess,
  pid: number,
  words: readonly string[],
  meter: Meter,
  startedAt: number,
): Promise<Ending> {
  const startTime = systemClock.wall();
  return new Promise((resolve) => {
    onExit(command, pid, (exit) => {
      const ending: Ending = {
        program: programOf(words),
        startedAt: startTime,
        ...exit,
        durationSeconds: (systemClock.now() - startedAt) / 1000,
      };
      resolve(ending);
      ending.hostCpuSeconds = meter.tree.finalCpuSeconds();
    });
  });
}

/** Sums of many small steps end in digits that mean nothing. */
function withoutDust(key: string, value: unknown): unknown {
  if (typeof value !== "number") return value;
  return key.endsWith("Bytes") ? Math.round(value) : Number(value.toFixed(4));
}

async function report(ending: Ending, meter: Meter, outputs: Outputs, asJson: boolean): Promise<void> {
  const summary = summaryOf(ending, meter);
  outputs.endRecording(meter.latest, summary);
  const summaryText = `${JSON.stringify(summary, withoutDust, 2)}\n`;
  outputs.save(outputs.summary, () => summaryText);
  // These are loaded only now, so that they do not delay the command's start.
  const [{ reportOf }, { plotsOf }, { reportAsHtml }, { printReport }] = await Promise.all([
    import("./report.ts"),
    import("./plots.ts"),
    import("../../../toolkit/report/html.ts"),
    import("../../../toolkit/report/output.ts"),
  ]);
  outputs.save(outputs.html, () =>
    reportAsHtml(reportOf(summary, plotsOf(summary.devices, meter.usage.timeline.moments))),
  );
  if (asJson) process.stderr.write(summaryText);
  else {
    process.stderr.write("\n");
    printReport(process.stderr, reportOf(summary));
  }
  for (const warning of outputs.warnings) warn(warning);
}

/** Runs the command and reports what it used. Once it has started, the result is its exit status whatever happens. */
export async function runJob(words: readonly string[], setting: Settings): Promise<number> {
  const [file = "", ...args] = words;
  const stdio = inheritedDescriptors();
  const outputs = new Outputs(setting);
  const meter = new Meter(outputs);
  // Our usual answer to a crash is to exit, which would lose the command and its status.
  process.removeAllListeners("uncaughtException").on("uncaughtException", (error) => meter.fail(error));
  await meter.prepare(setting);

  let command: ChildProcess;
  try {
    const env = meter.tree.prepare();
    command = withSignalsPassedOn(() => spawn(file, args, { stdio, env }));
    // A command without a PID is about to report why.
    if (command.pid === undefined) throw (await once(command, "error"))[0];
  } catch (error) {
    await meter.end(systemClock.now(), false);
    return refusal(file, error);
  }
  const startedAt = systemClock.now();
  const ended = endingOf(command, command.pid, words, meter, startedAt);
  meter.begin(command.pid, startedAt);

  const ending = await ended;
  process.exitCode = ending.exitCode;
  try {
    await meter.end(startedAt + ending.durationSeconds * 1000, ending.exitCode !== 0 && ending.signal !== "SIGINT");
    await report(ending, meter, outputs, setting(json));
  } catch (error) {
    warn(`there is no summary: ${messageOf(error)}`);
  }
  if (ending.signal) {
    await within(new Promise((resolve) => process.stderr.write("", resolve)), FLUSH_MS);
    dieOf(ending.signal);
  }
  return ending.exitCode;
}
