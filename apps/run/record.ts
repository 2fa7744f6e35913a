import { prepareSampling } from "../../agent/sampling.ts";
import { codeOf, messageOf } from "../../common/errors.ts";
import { openLog } from "../../common/logging.ts";
import { type Settings, UsageError } from "../../common/settings/setting.ts";
import { stopRequested } from "../../common/signals.ts";
import { counted, formatBytes } from "../../common/text/format.ts";
import { printable } from "../../common/text/printable.ts";
import { RecordingWriter } from "../../toolkit/clients/recording/writer.ts";
import { RowWriter } from "./export/row-writer.ts";
import { chosenRows, type RowChoice } from "./export/settings.ts";
import { overwrite, recordFor } from "./settings.ts";

function create(file: string, replace: boolean, rows: RowChoice | undefined): RecordingWriter | RowWriter {
  try {
    return rows ? new RowWriter(file, replace, rows) : new RecordingWriter(file, replace);
  } catch (error) {
    throw error instanceof UsageError ? error : new Error(`cannot write ${file}: ${messageOf(error)}`);
  }
}

/** Only a person at a terminal is told of progress, so that cron and job logs stay empty unless something is wrong. */
function tell(sentence: string): void {
  if (process.stderr.isTTY) process.stderr.write(`${printable(sentence)}\n`);
}

function warnOfMisleadingName(file: string): void {
  const ending = /\.(csv|tsv|jsonl?|ndjson)$/i.exec(file)?.[1];
  if (!ending) return;
  const format = /json/i.test(ending) ? "jsonl" : "csv";
  const remedy = `pass --format ${format}, or convert it later with: accelens export ${file} --format ${format}`;
  process.stderr.write(
    `accelens: warning: ${printable(`${file} will be a binary recording despite its name; ${remedy}`)}\n`,
  );
}

export async function recordTo(file: string, setting: Settings): Promise<number> {
  const stopped = stopRequested();
  const durationMs = setting(recordFor) ?? Number.POSITIVE_INFINITY;
  const rows = chosenRows(setting);
  // Sources check their flags first, so that a mistake in one replaces no file.
  const agent = await prepareSampling(setting, await openLog(setting));
  try {
    const writer = create(file, setting(overwrite), rows);
    if (!rows) warnOfMisleadingName(file);
    tell(`Recording to ${file}; Ctrl-C ends it.`);
    let unsubscribe = (): void => {};
    const finished = new Promise<void>((resolve, reject) => {
      let firstAt: number | undefined;
      unsubscribe = agent.subscribe((snapshot) => {
        try {
          writer.add(snapshot);
        } catch (error) {
          // A reader of rows that has seen enough, as `head` has, is no fault.
          if (rows && codeOf(error) === "EPIPE") return resolve();
          const kept = `it holds ${counted(writer.snapshots, "whole snapshot")}`;
          reject(new Error(`cannot write ${file}: ${messageOf(error)}; ${kept}`));
        }
        firstAt ??= snapshot.at;
        if (snapshot.at - firstAt >= durationMs) resolve();
      });
    });
    agent.start();
    await Promise.race([finished, stopped]).finally(() => {
      unsubscribe();
      writer.close();
    });
    const size = `${counted(writer.snapshots, "snapshot")}, ${formatBytes(writer.bytes)}`;
    tell(rows ? `Recorded ${size}.` : `Recorded ${size}. Play it with: accelens top --replay ${file}`);
    return 0;
  } finally {
    await agent.stop();
  }
}
