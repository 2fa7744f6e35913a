import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { inTmux } from "../support/tmux.ts";
import { lacks } from "../support/tools.ts";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const TSX = pathOf("../../node_modules/tsx/dist/loader.mjs");
const APP = `env -u TMUX '${process.execPath}' --import '${TSX}' '${pathOf("../toolkit/terminal/app/fruit-app.ts")}'`;

describe.skipIf(lacks("tmux")).concurrent("a second app on the terminal toolkit", () => {
  it("gets a table, a filter, a dialog, the clipboard, tabs, a chart, help and themes", () =>
    inTmux(`${APP}; echo status $?`, { columns: 60, rows: 12 }, async (pane) => {
      await pane.shows(/RIPE▾\nplum9 +■{9}· +90%\nplum10 .* 20%\nfig +–\n.*q quit {2}\? help/s);
      await pane.click("NAME");
      await pane.shows(/NAME▴.*fig.*plum9.*plum10/s);
      await pane.type("/10\r\r");
      await pane.shows("This is plum10");
      await pane.click("Esc close");
      await pane.type("y");
      await pane.shows("Copied the name by OSC 52");
      expect(await pane.tmux("show-buffer")).toBe("plum10");
      await pane.type("2C");
      await pane.shows(/Harvest.*picked 7 \(0–8\).*[⠁-⣿].*Theme: soft/s);
      await pane.type("?");
      await pane.shows("copy the name");
      await pane.type("q");
      await pane.shows("status 0");
      expect(await pane.format("#{alternate_on} #{mouse_any_flag}")).toBe("0 0");
    }));

  it("prints one frame without a key bar into a pipe", () =>
    inTmux(`LINES=6 ${APP} --once | cat; echo status $?`, {}, async (pane) => {
      expect(await pane.shows(/\[1 List\].*plum9.*status 0/s)).not.toContain("q quit");
    }));
});
