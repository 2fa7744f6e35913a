import fc from "fast-check";
import { expect, it } from "vitest";
import { Grid } from "../../../toolkit/terminal/grid.ts";
import { createPainter, frameText } from "../../../toolkit/terminal/paint.ts";
import { emulator, PLAIN } from "../../support/top.ts";

function gridOf(...lines: string[]) {
  const grid = new Grid(10, lines.length);
  const area = grid.cleared();
  for (const [y, line] of lines.entries()) area.text(0, y, line);
  return grid;
}

it("counts wide characters as two cells, and marks text that is cut", () => {
  const grid = gridOf("한국어모델", "한국어모델s", "a한국어모델", "1234567890123", "e\u0301\u200d\ufe0f|");
  expect(frameText(grid, PLAIN)).toBe("한국어모델\n한국어모 …\na한국어모…\n123456789…\né|\n");
});

it("keeps columns in ASCII", () => {
  expect(frameText(gridOf("●○◐⚠✗–한|"), { ...PLAIN, unicode: false })).toBe("*o~!x-??|\n");
});

it("writes only the cells that changed, in one synchronized update", () => {
  const paint = createPainter(PLAIN);
  paint(gridOf("util 10%", "temp 40"));
  expect(paint(gridOf("util 10%", "temp 40"))).toBe("");
  expect(paint(gridOf("util 10%", "temp 47"))).toBe("\x1b[?2026h\x1b[2;7H\x1b[0m7\x1b[0m\x1b[?2026l");
});

it("brings a terminal to each frame from the one before", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", " ", "한", "語", "⣿", "\x1b[2J", "\n", "\u0301", "\x9b") });
  const frame = fc.array(fc.tuple(fc.nat(11), fc.nat(2), text, fc.nat(16)));
  await fc.assert(
    fc.asyncProperty(fc.array(frame, { maxLength: 4 }), async (frames) => {
      const [grid, terminal, paint] = [new Grid(12, 3), emulator(12, 3), createPainter({ ...PLAIN, depth: "true" })];
      for (const texts of frames) {
        const area = grid.cleared();
        for (const [x, y, content, style] of texts) area.text(x, y, content, style);
        await terminal.write(paint(grid));
        expect(terminal.text()).toBe(frameText(grid, PLAIN));
      }
    }),
  );
});
