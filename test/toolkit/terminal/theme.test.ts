// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these are escape sequences
import { expect, it } from "vitest";
import { THEME_NAMES } from "../../../toolkit/terminal/settings.ts";
import { BAD, FAINT, FIRST_HUE, HUE_COUNT } from "../../../toolkit/terminal/style.ts";
import { createPalette, lookOf, luminance, type Rgb } from "../../../toolkit/terminal/theme.ts";
import { PLAIN } from "../../support/top.ts";

const WHITE: Rgb = [255, 255, 255];
const NEAR_BLACK: Rgb = [28, 28, 28];
const INKS = Array.from({ length: FIRST_HUE + HUE_COUNT - 1 }, (_, index) => index + 1).filter((ink) => ink !== FAINT);

function contrast(one: Rgb, other: Rgb) {
  const [darker, lighter] = [luminance(one), luminance(other)].sort((a, b) => a - b);
  return (lighter + 0.05) / (darker + 0.05);
}

it("computes WCAG's own example: #767676 on white is 4.54", () => {
  expect(contrast([118, 118, 118], WHITE)).toBeCloseTo(4.54, 2);
});

it.each(THEME_NAMES)("makes %s readable on a dark, a light and an unknown background", (theme) => {
  const cases = [
    ["dark", [NEAR_BLACK], 4],
    ["light", [WHITE], 4],
    ["unknown", [NEAR_BLACK, WHITE], 3],
  ] as const;
  for (const [background, papers, least] of cases) {
    const palette = createPalette({ ...PLAIN, theme, background, depth: "true" });
    for (const ink of INKS) {
      const color = /38;2;(\d+);(\d+);(\d+)/.exec(palette(ink))!.slice(1).map(Number) as unknown as Rgb;
      for (const paper of papers) expect(contrast(color, paper), `${background} ${ink}`).toBeGreaterThanOrEqual(least);
    }
    expect(new Set(INKS.filter((ink) => ink >= FIRST_HUE).map(palette)).size).toBe(HUE_COUNT);
  }
});

it.each([
  [{ TERM: "xterm-256color", COLORTERM: "truecolor" }, /^\x1b\[0;38;2;\d+;\d+;\d+m$/],
  [{ TERM: "screen-256color" }, /^\x1b\[0;38;5;\d+m$/],
  [{ TERM: "xterm" }, /^\x1b\[0;31m$/],
  [{ TERM: "xterm-256color", COLORTERM: "truecolor", NO_COLOR: "1" }, /^\x1b\[0m$/],
])("steps down for %j", (env, sequence) => {
  expect(createPalette(lookOf("default", env))(BAD)).toMatch(sequence);
});

it.each([
  [{ LANG: "ko_KR.utf8" }, true],
  [{}, true],
  [{ LANG: "en_US.UTF-8", LC_ALL: "C" }, false],
  [{ LANG: "de_DE.ISO-8859-1" }, false],
  [{ LANG: "C.UTF-8", TERM: "linux" }, false],
])("knows whether %j can show Unicode", (env, unicode) => {
  expect(lookOf("default", env).unicode).toBe(unicode);
});

it("reads the background from COLORFGBG", () => {
  const backgrounds = ["0;15", "15;default;0", undefined].map((COLORFGBG) => lookOf("soft", { COLORFGBG }).background);
  expect(backgrounds).toEqual(["light", "dark", "unknown"]);
});
