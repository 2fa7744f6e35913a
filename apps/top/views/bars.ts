import { formatSeconds } from "../../../common/text/format.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, FAINT, INVERSE, type Line, MUTED } from "../../../toolkit/terminal/style.ts";
import { firstFit, lineWidth } from "../../../toolkit/terminal/text.ts";
import type { Playback } from "../feeds/feed.ts";
import { TABS, type Tab } from "../settings.ts";
import { cycled } from "../state.ts";
import type { Controls } from "./controls.ts";
import { spanText } from "./marks.ts";

export function drawTabs(controls: Controls, row: Area, windowMs: number): void {
  const { state } = controls;
  const select = (tab: Tab) => (): void => {
    state.tab = tab;
  };
  const labels = (margin: string, named: boolean): Line[] =>
    TABS.map((tab, index): Line => {
      const name = tab.charAt(0).toUpperCase() + tab.slice(1);
      if (tab === state.tab) return [[`[${index + 1} ${name}]`, ACCENT | BOLD | INVERSE]];
      return [[`${margin}${index + 1}`, ACCENT], [named ? ` ${name}${margin}` : margin]];
    });
  const fits = (lines: Line[], gap: number): boolean => lineWidth(lines.flat()) + gap * (TABS.length - 1) <= row.width;
  const [roomy, tight] = [labels(" ", true), labels("", true)];
  const [form, gap] = fits(roomy, 0) ? [roomy, 0] : [fits(tight, 1) ? tight : labels("", false), 1];
  let x = 0;
  for (const [index, tab] of TABS.entries()) {
    x = controls.button(row, x, 0, form[index] ?? [], select(tab)) + gap;
    controls.key(String(index + 1), select(tab));
  }
  row.fill(x + 1 - gap, 0, row.width, "─", FAINT);
  // Small charts have no room for an axis, so the time that they cover is stated here.
  const span = spanText(windowMs);
  row.lineRight(0, firstFit(row.width - x + gap, [[` last ${span}`, MUTED]], [[` ${span}`, MUTED]], []));
  controls.key(["right", "tab"], select(cycled(TABS, state.tab)));
  controls.key(["left", "backtab"], select(cycled(TABS, state.tab, -1)));
}

const KEY_ORDER = ["q", "?", "others", "c", "v", "R"];
const KEY_NAMES: Record<string, string> = { " ": "space", enter: "Enter", escape: "Esc" };

/** The keys of this frame, as far as they fit. Quit and help come first, so they always do. */
export function drawKeyBar(controls: Controls, row: Area): void {
  const rank = (key: string): number => KEY_ORDER.indexOf(KEY_ORDER.includes(key) ? key : "others");
  let x = 0;
  for (const { key, label, act } of controls.hints.toSorted((one, other) => rank(one.key) - rank(other.key))) {
    const line: Line = [
      [KEY_NAMES[key] ?? key, ACCENT | BOLD],
      [` ${label}`, MUTED],
    ];
    if (x + lineWidth(line) <= row.width) x = controls.button(row, x, 0, line, act) + 2;
  }
}

const SEEK_MS = 10_000;

export function drawPlayback(controls: Controls, row: Area, playback: Playback): void {
  const { position, duration, speed, playing } = playback;
  const seconds = (milliseconds: number): string => formatSeconds(Math.floor(milliseconds / 1000));
  const state = playing ? "▸ playing" : position < duration ? "paused" : "ended";
  const start = controls.button(row, 0, 0, [[`${state} ${speed}× `.padEnd(14), ACCENT | BOLD]], () =>
    playback.toggle(),
  );
  const total = seconds(duration);
  const clock: Line = [[` ${seconds(position).padStart(total.length + 1)}`], [` / ${total}`, MUTED]];
  const bar = row.part(start, 0, row.lineRight(0, firstFit(row.width - start, clock, [])) - start);
  const played = Math.round((bar.width * position) / (duration || 1));
  bar.fill(0, 0, bar.width, "─", FAINT);
  bar.fill(0, 0, played, "━", ACCENT);
  controls.click(bar, (column) => playback.seek((duration * column) / Math.max(1, bar.width - 1)));
  const seekBy = (milliseconds: number) => (): void => playback.seek(playback.position + milliseconds);
  controls.key("[", seekBy(-SEEK_MS), "back");
  controls.key("]", seekBy(SEEK_MS), "ahead");
  controls.key("{", seekBy(-duration / 10));
  controls.key("}", seekBy(duration / 10));
  controls.key("0", () => playback.seek(0));
  controls.key(",", () => playback.step(-1));
  controls.key(".", () => playback.step(1));
  controls.key("-", () => playback.changeSpeed(0.5), "slower");
  controls.key(["+", "="], () => playback.changeSpeed(2), "faster");
}
