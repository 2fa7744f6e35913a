import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, type Line, MUTED } from "../../../toolkit/terminal/style.ts";
import { COPY_FORMATS, type CopyFormat, type Destination } from "../copy/formats.ts";
import type { Controls } from "./controls.ts";
import { openDialog } from "./dialog.ts";

export type Copy = (format: CopyFormat, destination: Destination) => void;

/** Binds each format's key, and its capital for saving, and gives the buttons that copy. */
export function copyButtons(controls: Controls, copy: Copy): { line: Line; act(): void }[] {
  return COPY_FORMATS.map((format) => {
    const act = (): void => copy(format, "clipboard");
    controls.key(format.key, act);
    controls.key(format.key.toUpperCase(), () => copy(format, "file"));
    return { line: [["[", MUTED], [format.key, ACCENT | BOLD], [` ${format.name}`], ["]", MUTED]], act };
  });
}

export function drawCopyMenu(controls: Controls, screen: Area, copy: Copy): void {
  const inside = openDialog(controls, screen, "Copy", 36, COPY_FORMATS.length);
  const copyAndClose: Copy = (format, destination) => {
    controls.state.overlay = undefined;
    copy(format, destination);
  };
  const buttons = copyButtons(controls, copyAndClose);
  for (const [y, format] of COPY_FORMATS.entries()) {
    controls.button(inside, 0, y, buttons[y]?.line ?? [], () => copyAndClose(format, "clipboard"));
    const save: Line = [["[", MUTED], [format.key.toUpperCase(), ACCENT | BOLD], [" save to a file"], ["]", MUTED]];
    controls.button(inside, 18, y, save, () => copyAndClose(format, "file"));
  }
}
