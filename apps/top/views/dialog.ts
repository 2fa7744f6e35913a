import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD } from "../../../toolkit/terminal/style.ts";
import type { Controls } from "./controls.ts";

/** Opens a box over the middle of the screen, which has the keys to itself until Escape or a click beside it. */
export function openDialog(controls: Controls, screen: Area, title: string, width: number, height: number): Area {
  const [columns, rows] = [Math.min(screen.width, width + 4), Math.min(screen.height, height + 2)];
  const frame = screen.part((screen.width - columns) >> 1, (screen.height - rows) >> 1, columns, rows);
  const close = (): void => {
    controls.state.overlay = undefined;
  };
  controls.takeOver();
  controls.key("escape", close, "close");
  controls.click(screen, close);
  controls.click(frame, () => {});
  frame.erase();
  return frame.box([[title, BOLD]], [], ACCENT);
}
