import { systemClock } from "../../../common/clock.ts";
import { within } from "../../../common/deadline.ts";
import { stopRequested } from "../../../common/signals.ts";
import { printJson } from "../../../toolkit/report/print.ts";
import type { ClusterFeed } from "../picture/feed.ts";
import { createDiagnoser, type Diagnosis, EXIT_STATUS } from "./diagnosis.ts";
import { changeLines, diagnosisLines } from "./text.ts";

export interface RunOptions {
  json: boolean;
  sendRequests: boolean;
  /** The time between rounds. Without it there is only one. */
  everyMs?: number;
}

const MIN_COLUMNS = 40;

function print(diagnosis: Diagnosis, before: Diagnosis | undefined, { json, everyMs }: RunOptions): void {
  // If the reader of the output has gone, the process ends at the write, and must still end with the verdict.
  process.exitCode = EXIT_STATUS[diagnosis.verdict];
  if (json) {
    printJson(diagnosis, { oneLine: everyMs !== undefined });
    return;
  }
  // Only a terminal gets wrapped lines, so that grep finds whole sentences in a pipe.
  const width = process.stdout.isTTY ? Math.max(MIN_COLUMNS, process.stdout.columns - 1) : Number.POSITIVE_INFINITY;
  const lines = before ? changeLines(before, diagnosis, width) : diagnosisLines(diagnosis, width);
  process.stdout.write(`${lines.join("\n")}\n`);
}

/** Prints the diagnosis of the feed's cluster, and resolves to the exit status of the last one. It stops the feed. */
export async function runDiagnose(feed: ClusterFeed, options: RunOptions): Promise<number> {
  const { sendRequests, everyMs } = options;
  const diagnose = createDiagnoser(feed, { watch: everyMs !== undefined, sendRequests, clock: systemClock });
  try {
    if (everyMs !== undefined) await feed.start(() => {});
    await feed.settle();
    let last = await diagnose();
    const stopped = everyMs === undefined ? undefined : stopRequested().then(() => "stopped" as const);
    print(last, undefined, options);
    while (stopped && everyMs !== undefined && !(await within(stopped, everyMs))) {
      const next = await Promise.race([diagnose(), stopped]);
      if (next === "stopped") break;
      print(next, last, options);
      last = next;
    }
    return EXIT_STATUS[last.verdict];
  } finally {
    feed.stop();
  }
}
