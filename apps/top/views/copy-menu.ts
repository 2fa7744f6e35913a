import type { Destination } from "../../../toolkit/terminal/app/view.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, type Line, MUTED } from "../../../toolkit/terminal/style.ts";
import { openDialog } from "../../../toolkit/terminal/widgets/dialog.ts";
import { BUG_REPORT, type CopyFormat, TABLE_FORMATS } from "../copy/formats.ts";
import type { TopControls } from "./state.ts";

const MENU_FORMATS = [...TABLE_FORMATS, BUG_REPORT];

export type Copy = (format: CopyFormat, destination: Destination) => void;

/** Binds each format's key, and its capital for saving, and gives the buttons that copy. */
export function copyButtons(
  controls: TopControls,
  copy: Copy,
  formats: readonly CopyFormat[],
): { line: Line; act(): void }[] {
  return formats.map((format) => {
    const act = (): void => copy(format, "clipboard");
    controls.key(format.key, act);
    controls.key(format.key.toUpperCase(), () => copy(format, "file"));
    return { line: [["[", MUTED], [format.key, ACCENT | BOLD], [` ${format.name}`], ["]", MUTED]], act };
  });
}

export function drawCopyMenu(controls: TopControls, screen: Area, copy: Copy): void {
  const inside = openDialog(controls, screen, "Copy", 36, MENU_FORMATS.length);
  const copyAndClose: Copy = (format, destination) => {
    controls.state.dialog = undefined;
    copy(format, destination);
  };
  const buttons = copyButtons(controls, copyAndClose, MENU_FORMATS);
  for (const [y, format] of MENU_FORMATS.entries()) {
    controls.button(inside, 0, y, buttons[y]?.line ?? [], () => copyAndClose(format, "clipboard"));
    const save: Line = [["[", MUTED], [format.key.toUpperCase(), ACCENT | BOLD], [" save to a file"], ["]", MUTED]];
    controls.button(inside, 18, y, save, () => copyAndClose(format, "file"));
  }
}
