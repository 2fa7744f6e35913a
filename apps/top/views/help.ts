import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, type Line } from "../../../toolkit/terminal/style.ts";
import { wrapped } from "../../../toolkit/terminal/text.ts";
import type { Controls } from "./controls.ts";
import { openDialog } from "./dialog.ts";
import { drawScrollingLines } from "./scroll.ts";

const HELP: readonly (readonly [string, string])[] = [
  ["q Q", "quit"],
  ["space p", "pause and go on"],
  ["1-8 ← →", "choose a tab; tabs, boxes and buttons can be clicked"],
  ["↑ ↓ j k", "scroll or select; also the wheel, PgUp, PgDn, Home, End"],
  ["s d", "charts: choose the series, choose the devices"],
  ["s r /", "Workloads: sort, reverse, filter (the Table has / too)"],
  ["Enter Esc", "open a workload's history or a node; go back"],
  ["c", "copy or save the table or the metadata"],
  ["v C", "devices as cards, rows or a grid; next colour theme"],
  ["R", "reset the session energy"],
  ["[ ] { } 0", "replay: seek by 10 s, by a tenth, to the start"],
  [", . - +", "replay: step by one snapshot; slower, faster"],
  ["", ""],
  ["● ◐ ○", "busy; held but idle; idle"],
  ["⚠ ✗", "has a finding; down"],
  ["– ∪ ◂", "no reading; unified memory; the lane that limits"],
  ["■ □ ▪", "memory of a workload, hollow as far as its KV cache is free; memory of nobody known"],
];

const WIDTH = 68;

export function drawHelp(controls: Controls, screen: Area): void {
  const width = Math.min(WIDTH, screen.width - 4) - 1;
  const lines = HELP.flatMap(([keys, text]): Line[] => wrapped([[keys.padEnd(11), ACCENT | BOLD]], text, width));
  drawScrollingLines(controls, "help", openDialog(controls, screen, "Help", WIDTH, lines.length), lines);
  controls.key(["?", "enter"], () => controls.handle({ type: "key", key: "escape" }));
}
