import { accessSync, closeSync, constants, existsSync, openSync, rmSync, statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { messageOf } from "../../../common/errors.ts";
import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import { type RunResult, withRunResult } from "../../../toolkit/clients/recording/run-result.ts";
import { RecordingWriter } from "../../../toolkit/clients/recording/writer.ts";
import { htmlFile, overwriteRecording, recordFile, summaryFile } from "./settings.ts";

/** Leaves the file as it is, so that a run that never starts costs no earlier result. */
function checkWritable(file: string): void {
  try {
    if (!existsSync(file)) {
      closeSync(openSync(file, "wx"));
      rmSync(file);
    } else if (statSync(file).isDirectory()) throw new Error("it is a folder");
    else accessSync(file, constants.W_OK);
  } catch (error) {
    throw new UsageError(`cannot write ${file}, so the command was not started: ${messageOf(error)}`);
  }
}

/** The files of one run. They are checked before the command starts; after that, a failure is only a warning. */
export class Outputs {
  readonly warnings: string[] = [];
  readonly summary: string | undefined;
  readonly html: string | undefined;
  #recording: string | undefined;
  #writer: RecordingWriter | undefined;
  #lastRecorded: Snapshot | undefined;

  constructor(setting: Settings) {
    this.summary = setting(summaryFile);
    this.html = setting(htmlFile);
    this.#recording = setting(recordFile);
    const files = [this.summary, this.html, this.#recording].flatMap((file) => file ?? []);
    if (new Set(files.map((file) => resolve(file))).size < files.length) {
      throw new UsageError("--summary, --html and --record each need a file of their own");
    }
    for (const file of files) checkWritable(file);
    const isTaken = this.#recording && statSync(this.#recording, { throwIfNoEntry: false })?.size;
    if (isTaken && !setting(overwriteRecording)) {
      throw new UsageError(`${this.#recording} exists; pass --overwrite to replace it`);
    }
  }

  record(snapshot: Snapshot): void {
    if (!this.#recording) return;
    try {
      this.#writer ??= new RecordingWriter(this.#recording, true);
      this.#writer.add(snapshot);
      this.#lastRecorded = snapshot;
    } catch (error) {
      this.warnings.push(`the recording ${this.#recording} ends early: ${messageOf(error)}`);
      this.#recording = undefined;
    }
  }

  /** A command that ends before the first reading still leaves a recording, of the snapshot that there is. */
  endRecording(latest: Snapshot | undefined, result: RunResult): void {
    const last = this.#lastRecorded ?? latest;
    if (last) this.record(withRunResult(last, result));
    this.#writer?.close();
    this.#recording = undefined;
  }

  save(file: string | undefined, text: () => string): void {
    try {
      if (file) writeFileSync(file, text());
    } catch (error) {
      this.warnings.push(`cannot write ${file}: ${messageOf(error)}`);
    }
  }
}
