import type { Controls } from "../controls.ts";
import type { Area } from "../grid.ts";
import { ACCENT, BOLD, type Line } from "../style.ts";
import { wrapped } from "../text.ts";
import { closeDialog, openDialog } from "./dialog.ts";
import { drawScrollingLines } from "./scroll.ts";

/** Keys or signs, and what they mean. Two empty strings make a blank line. */
export type HelpEntry = readonly [keys: string, meaning: string];

const WIDTH = 68;
const KEYS_WIDTH = 11;

export function drawHelp(controls: Controls, screen: Area, entries: readonly HelpEntry[]): void {
  const width = Math.min(WIDTH, screen.width - 4) - 1;
  const lines = entries.flatMap(([keys, meaning]): Line[] =>
    wrapped([[keys.padEnd(KEYS_WIDTH), ACCENT | BOLD]], meaning, width),
  );
  drawScrollingLines(controls, "help", openDialog(controls, screen, "Help", WIDTH, lines.length), lines);
  controls.key(["?", "enter"], () => closeDialog(controls));
}
