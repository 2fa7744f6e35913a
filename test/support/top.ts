import { join } from "node:path";
import xterm from "@xterm/headless";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import { Node } from "../../apps/top/data/node.ts";
import type { Feed } from "../../apps/top/feeds/feed.ts";
import { TopView } from "../../apps/top/view.ts";
import { feedOf } from "../../scripts/pictures/demo-node.ts";
import { RecordingWriter } from "../../toolkit/clients/recording/writer.ts";
import { Screen } from "../../toolkit/terminal/app/screen.ts";
import { parseInput } from "../../toolkit/terminal/input.ts";
import { frameText } from "../../toolkit/terminal/paint.ts";
import type { Look } from "../../toolkit/terminal/theme.ts";
import { aDevice, aSnapshot } from "./builders.ts";
import { scratch } from "./processes.ts";

export const GIB = 2 ** 30;
export const PLAIN: Look = { theme: "default", depth: "none", background: "unknown", unicode: true };

export function nodeOf(snapshots: Snapshot[], windowMs = 60_000) {
  const node = new Node("node-1:9430", windowMs);
  for (const snapshot of snapshots) node.add(snapshot);
  return node;
}

/** One snapshot a second of one device, whose SM lane takes these values. */
export function smSnapshots(values: (number | undefined)[]) {
  return values.map((sm, second) =>
    aSnapshot({ at: second * 1000, devices: [aDevice({ lanes: { sm }, counters: { energyJoules: 3600 * second } })] }),
  );
}

export function recordingOf(snapshots: Snapshot[]) {
  const file = join(scratch(), "test.rec");
  const writer = new RecordingWriter(file, false);
  for (const snapshot of snapshots) writer.add(snapshot);
  writer.close();
  return file;
}

/** Where text starts on a screen that has no wide characters before it. */
export function positionOf(screen: string, text: string) {
  const lines = screen.split("\n");
  const y = lines.findIndex((line) => line.includes(text));
  if (y < 0) throw new Error(`no ${text} in\n${screen}`);
  return { x: lines[y].indexOf(text), y };
}

/** `top` without a terminal. */
export function viewOf(source: Feed | Snapshot[], width = 120, height = 40) {
  const feed = Array.isArray(source) ? feedOf(nodeOf(source)) : source;
  const delivered: { text: string; destination: string }[] = [];
  const topView = new TopView(feed, "all");
  const app = new Screen(topView, {
    quit: () => view.quits++,
    nextTheme() {},
    deliver: ({ text }, destination) => delivered.push({ text, destination }),
    tell(message) {
      app.message = message;
    },
    redraw() {},
  });
  const view = {
    app,
    state: topView.state,
    delivered,
    quits: 0,
    screen: (look = PLAIN) => frameText(app.draw(width, height), look),
    /** The first line that holds the text, with single spaces. */
    line: (text: string) => view.screen().split("\n")[positionOf(view.screen(), text).y].replace(/ +/g, " "),
    press(keys: string) {
      const { inputs, rest } = parseInput(keys);
      app.draw(width, height);
      for (const input of inputs) app.handle(input);
      if (rest === "\x1b") app.handle({ type: "key", key: "escape" });
      return view;
    },
    click(text: string) {
      app.handle({ type: "click", ...positionOf(view.screen(), text) });
      return view;
    },
  };
  return view;
}

/** xterm.js, as a judge of what output does to a terminal. */
export function emulator(columns: number, rows: number) {
  const terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  return {
    buffer: terminal.buffer,
    write: (output: string) => new Promise<void>((done) => terminal.write(output, done)),
    text: () =>
      Array.from(
        { length: rows },
        (_, y) => `${terminal.buffer.active.getLine(y)!.translateToString().trimEnd()}\n`,
      ).join(""),
  };
}
