import { formatSeconds } from "../../../common/text/format.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, FAINT, type Line, MUTED } from "../../../toolkit/terminal/style.ts";
import { firstFit } from "../../../toolkit/terminal/text.ts";
import type { Playback } from "../feeds/feed.ts";
import type { TopControls } from "./state.ts";

const SEEK_MS = 10_000;

export function drawPlayback(controls: TopControls, row: Area, playback: Playback): void {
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
