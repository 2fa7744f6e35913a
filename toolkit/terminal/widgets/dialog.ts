import type { Controls } from "../controls.ts";
import type { Area } from "../grid.ts";
import { ACCENT, BOLD } from "../style.ts";

export function closeDialog(controls: Controls): void {
  controls.state.dialog = undefined;
}

/**
 * Opens a box over the middle of the screen, and returns its inside. It has the keys to itself until Escape or a click
 * beside it, which call `close`.
 */
export function openDialog(
  controls: Controls,
  screen: Area,
  title: string,
  width: number,
  height: number,
  close = (): void => closeDialog(controls),
): Area {
  const columns = Math.min(screen.width, width + 4);
  const rows = Math.min(screen.height, height + 2);
  const frame = screen.part((screen.width - columns) >> 1, (screen.height - rows) >> 1, columns, rows);
  controls.takeOver();
  controls.key("escape", close, "close");
  controls.click(screen, close);
  controls.click(frame, () => {});
  frame.erase();
  return frame.box([[title, BOLD]], [], ACCENT);
}
