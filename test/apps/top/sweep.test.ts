import fc from "fast-check";
import { expect, it } from "vitest";
import { widthOf } from "../../../common/text/width.ts";
import { demoSnapshots, feedOf } from "../../../scripts/pictures/demo-node.ts";
import { createPainter, frameText } from "../../../toolkit/terminal/paint.ts";
import { emulator, nodeOf, PLAIN, viewOf } from "../../support/top.ts";
import { busyNode } from "./busy-node.ts";

const size = fc.oneof(
  fc.tuple(fc.integer({ min: 40, max: 100 }), fc.integer({ min: 10, max: 26 })),
  fc.tuple(fc.integer({ min: 40, max: 260 }), fc.integer({ min: 10, max: 70 })),
);
const KEYS = [..."12345678svdcr?/ an\r", "\x1b[B", "\x1b[F", "\x1b[6~", "\x1b[<0;5;9M"];
const keys = fc.array(fc.constantFrom(...KEYS), { maxLength: 6 }).map((some) => some.join(""));

function demo(devices: number, mixed = false) {
  const next = demoSnapshots(devices, mixed && devices >= 3 ? ["nvidia", "rebellions", "furiosa"] : ["nvidia"]);
  return [next(), next()];
}

it("fits every size, with a mark for each of 0 to 64 devices", () => {
  const corners: [[number, number], number, boolean, number][] = [0, 1, 8, 64].flatMap((devices) =>
    [
      [40, 10],
      [80, 24],
      [200, 50],
    ].map((corner) => [corner, devices, false, 1] as never),
  );
  fc.assert(
    fc.property(
      size,
      fc.nat(64),
      fc.boolean(),
      fc.integer({ min: 1, max: 8 }),
      ([width, height], devices, mixed, tab) => {
        const view = viewOf(demo(devices, mixed), width, height).press(String(tab));
        const lines = view.screen().slice(0, -1).split("\n");
        expect(lines).toHaveLength(height);
        expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(width);
        expect(lines[0]).toContain("DEMO");
        expect(lines.at(-1)).toMatch(/^q quit {2}\? help/);
        const tabs = lines.findIndex((line) => line.includes(`[${tab} `));
        expect(
          lines
            .slice(2, tabs)
            .join("")
            .match(/[●○◐⚠✗]/g) ?? [],
        ).toHaveLength(devices);
        expect(
          lines
            .slice(tabs + 1, -1)
            .join("")
            .trim(),
        ).not.toBe("");
        expect(lines.join("")).not.toMatch(/NaN|undefined|Infinity/);
        expect(view.screen({ ...PLAIN, unicode: false }).replace("? help", "")).toMatch(/^[ ->@-~\n]*$/);
      },
    ),
    { examples: corners },
  );
});

it("survives any keys and any resize, down to one cell", () => {
  const node = nodeOf(demo(9, true));
  const tiny = fc.tuple(fc.integer({ min: 1, max: 45 }), fc.integer({ min: 1, max: 12 }));
  fc.assert(
    fc.property(keys, fc.oneof(size, tiny), fc.boolean(), (typed, [width, height], fleet) => {
      const { app } = viewOf(fleet ? feedOf(node, node) : feedOf(node), 80, 24).press(typed);
      const lines = frameText(app.draw(width, height), PLAIN).slice(0, -1).split("\n");
      expect([lines.length, Math.max(width, ...lines.map(widthOf))]).toEqual([height, width]);
    }),
  );
});

it("lets no name reach the terminal as anything but text in its own cells", async () => {
  const part = fc.constantFrom(
    "\x1b[2J",
    "\x1b]0;title\x07",
    "\x9b31m",
    "\r\n",
    "\u202e",
    "\b",
    "한국어",
    "模型",
    "e\u0301",
    "a",
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(part, { minLength: 1, maxLength: 20 }),
      fc.constantFrom(..."15678"),
      size,
      async (parts, tab, [width, height]) => {
        const name = parts.join("");
        const view = viewOf([{ ...busyNode(0, name), host: { hostname: name } }], width, height).press(tab);
        const terminal = emulator(width, height);
        await terminal.write(createPainter(PLAIN)(view.app.draw(width, height)));
        expect(terminal.text()).toBe(view.screen());
        expect(view.screen().replaceAll("\n", "")).not.toMatch(/\p{C}/u);
      },
    ),
  );
});

it("keeps columns aligned after wide characters", () => {
  const lines = viewOf([busyNode(0, "한국어 模型")])
    .press("6")
    .screen()
    .split("\n")
    .filter((line) => line.startsWith("■"));
  expect(lines).toHaveLength(4);
  expect(new Set(lines.map((line) => widthOf(line.slice(0, line.indexOf(" gpu"))))).size).toBe(1);
});

it("draws whatever numbers another agent sends", () => {
  const number = fc.oneof(
    fc.constantFrom(0, -1, 1.5, 1e-30, 1e38, -1e300),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
  );
  fc.assert(
    fc.property(
      fc.array(number, { minLength: 1 }),
      fc.constantFrom(..."12345678"),
      size,
      (numbers, tab, [width, height]) => {
        let next = 0;
        const garbled = (at: number) =>
          JSON.parse(JSON.stringify(busyNode(at)), (key, value) =>
            typeof value === "number" && !["time", "at", "intervalSeconds"].includes(key)
              ? numbers[next++ % numbers.length]
              : value,
          );
        const screen = viewOf([garbled(0), garbled(1000), garbled(2000)], width, height)
          .press(tab)
          .screen();
        expect(screen.split("\n")).toHaveLength(height + 1);
        expect(screen).not.toMatch(/NaN|undefined/);
      },
    ),
  );
});
