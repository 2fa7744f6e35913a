import { prepareSampling } from "../../agent/sampling.ts";
import { messageOf } from "../../common/errors.ts";
import { openLog } from "../../common/logging.ts";
import { type Settings, UsageError } from "../../common/settings/setting.ts";
import { stopRequested } from "../../common/signals.ts";
import { counted, formatBytes } from "../../common/text/format.ts";
import { printable } from "../../common/text/printable.ts";
import { RecordingWriter } from "../../toolkit/clients/recording/writer.ts";
import { overwrite, recordFor } from "./settings.ts";

function create(file: string, replace: boolean): RecordingWriter {
  try {
    return new RecordingWriter(file, replace);
  } catch (error) {
    throw error instanceof UsageError ? error : new Error(`cannot write ${file}: ${messageOf(error)}`);
  }
}

export async function recordTo(file: string, setting: Settings): Promise<number> {
  const stopped = stopRequested();
  const durationMs = setting(recordFor) ?? Number.POSITIVE_INFINITY;
  // Sources check their flags first, so that a mistake in one replaces no file.
  const agent = await prepareSampling(setting, await openLog(setting));
  try {
    const writer = create(file, setting(overwrite));
    process.stderr.write(`Recording to ${printable(file)}; Ctrl-C ends it.\n`);
    let unsubscribe = (): void => {};
    const finished = new Promise<void>((resolve, reject) => {
      let firstAt: number | undefined;
      unsubscribe = agent.subscribe((snapshot) => {
        try {
          writer.add(snapshot);
        } catch (error) {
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
    process.stderr.write(`Recorded ${size}. Play it with: accelens top --replay ${printable(file)}\n`);
    return 0;
  } finally {
    await agent.stop();
  }
}
