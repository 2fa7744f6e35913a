import { once } from "node:events";
import { setImmediate as breathe } from "node:timers/promises";
import { stopRequested } from "../../common/signals.ts";
import { printable } from "../../common/text/printable.ts";
import { frameText } from "../../toolkit/terminal/paint.ts";
import { terminalSize } from "../../toolkit/terminal/terminal.ts";
import type { Look } from "../../toolkit/terminal/theme.ts";
import { App } from "./app.ts";
import type { Feed } from "./feeds/feed.ts";
import type { Tab } from "./settings.ts";
import { throttled } from "./throttle.ts";

const LAST_FRAME_MS = 2000;

function printer(feed: Feed, tab: Tab, look: Look): (after?: string) => boolean {
  const app = new App(feed, tab);
  return (after = "") => process.stdout.write(frameText(app.draw(...terminalSize(true)), look) + after);
}

/** Resolves to the exit status: 1 when no node could be read. */
export async function printOnce(feed: Feed, tab: Tab, look: Look): Promise<number> {
  await feed.settle();
  printer(feed, tab, look)();
  for (const { address, problem } of feed.nodes) {
    if (problem) process.stderr.write(`accelens: ${printable(`${address}: ${problem}`)}\n`);
  }
  return feed.nodes.some((node) => node.snapshot) ? 0 : 1;
}

/** Frames with an empty line between them: a recording's all at once, and live ones until a signal. */
export async function printFrames(feed: Feed, tab: Tab, look: Look, intervalMs: number): Promise<void> {
  const print = printer(feed, tab, look);
  if (feed.playback) {
    for (const _ of feed.playback.eachSnapshot()) await (print("\n") ? breathe() : once(process.stdout, "drain"));
    return;
  }
  const stopped = stopRequested();
  // A reader that is slow misses frames, and nothing piles up.
  await feed.start(
    throttled(() => process.stdout.writableNeedDrain || print("\n"), feed.nodes.length > 1 ? intervalMs : 0),
  );
  await stopped;
  // Nor does it keep the process from ending.
  setTimeout(process.exit, LAST_FRAME_MS, 0).unref();
}
