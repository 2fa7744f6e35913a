import type { Controls, Hint } from "../controls.ts";
import type { Area } from "../grid.ts";
import { ACCENT, BOLD, type Line, MUTED } from "../style.ts";
import { lineWidth } from "../text.ts";

const KEY_NAMES: Record<string, string> = { " ": "space", enter: "Enter", escape: "Esc" };
const FIRST_KEYS = ["q", "?"];

/**
 * The keys of this frame, as far as they fit. Quit and help come first, so they always do. `lastKeys` come last, and so
 * are the first to be left out.
 */
export function drawKeyBar(controls: Controls, row: Area, lastKeys: readonly string[]): void {
  const rankOf = ({ key }: Hint): number => {
    if (FIRST_KEYS.includes(key)) return FIRST_KEYS.indexOf(key) - FIRST_KEYS.length;
    return lastKeys.includes(key) ? 1 + lastKeys.indexOf(key) : 0;
  };
  let x = 0;
  for (const { key, label, act } of controls.hints.toSorted((one, other) => rankOf(one) - rankOf(other))) {
    const line: Line = [
      [KEY_NAMES[key] ?? key, ACCENT | BOLD],
      [` ${label}`, MUTED],
    ];
    if (x + lineWidth(line) <= row.width) x = controls.button(row, x, 0, line, act) + 2;
  }
}
