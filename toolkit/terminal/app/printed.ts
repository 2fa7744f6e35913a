// Frames as plain lines, for `--once` and for a pipe.
import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { stopRequested } from "../../../common/signals.ts";
import { frameText } from "../paint.ts";
import type { WidgetState } from "../state.ts";
import { terminalSize } from "../terminal.ts";
import type { Look } from "../theme.ts";
import { Screen } from "./screen.ts";
import { throttled } from "./throttle.ts";
import type { DataFeed, View } from "./view.ts";

/** After a signal, a reader gets this long to take the last frame. */
const LAST_FRAME_MS = 2000;

export function printedFrame<State extends WidgetState>(view: View<State>, look: Look): string {
  const [columns, lines] = terminalSize(true);
  return frameText(new Screen(view).draw(columns, Math.max(lines, view.printedRows?.() ?? 0)), look);
}

/** Prints frames with an empty line between them: data that has an end all at once, and live data until a signal. */
export async function printFrames<State extends WidgetState>(
  view: View<State>,
  feed: DataFeed,
  look: Look,
  leastGapMs: number,
): Promise<void> {
  const { stdout } = process;
  const print = (): boolean => stdout.write(`${printedFrame(view, look)}\n`);
  if (feed.eachStep) {
    for (const _ of feed.eachStep()) {
      const hasRoom = print();
      await (hasRoom ? nextTurn() : once(stdout, "drain"));
    }
    return;
  }
  const stopped = stopRequested();
  // A slow reader misses frames, so that nothing piles up in memory.
  const printUnlessBehind = (): void => {
    if (!stdout.writableNeedDrain) print();
  };
  await feed.start(throttled(printUnlessBehind, leastGapMs));
  await stopped;
  // Output that nobody reads would otherwise keep the process from ending.
  setTimeout(process.exit, LAST_FRAME_MS, 0).unref();
}
