import { printable } from "../../../common/text/printable.ts";
import { RecordingStream } from "../../../toolkit/clients/recording/stream.ts";
import { RowEncoder } from "./encoder.ts";
import { type RowChoice, TABLE_NAMES } from "./settings.ts";

const BATCH_CHARACTERS = 32 * 1024;

/**
 * Resolves once the system has taken the text, so that a slow reader slows the export and nothing piles up. After a
 * failure it stays pending, because the command's handler of errors on stdout ends the process.
 */
function print(text: string): Promise<void> {
  return new Promise((resolve) => {
    process.stdout.write(text, (error) => {
      if (!error) resolve();
    });
  });
}

function warn(sentence: string): void {
  process.stderr.write(`accelens: warning: ${printable(sentence)}\n`);
}

export async function printRecording(file: string, choice: RowChoice): Promise<void> {
  const encoder = new RowEncoder(choice);
  const recording = new RecordingStream(file);
  let batch = encoder.header;
  let hasRows = false;
  for (const { snapshot, elapsedSeconds } of recording.snapshots()) {
    const lines = encoder.linesOf(snapshot, elapsedSeconds);
    hasRows ||= lines !== "";
    batch += lines;
    if (batch.length >= BATCH_CHARACTERS) {
      await print(batch);
      batch = "";
    }
  }
  await print(batch);
  if (recording.damage) warn(`${file}: ${recording.damage}; everything that can be read was exported`);
  if (!hasRows) warn(`${file} has no rows of ${choice.table}; --table accepts ${TABLE_NAMES.join(", ")}`);
}
