import { expect, it } from "vitest";
import { seriesRows } from "../../../../apps/top/data/statistics.ts";
import { drawPlot } from "../../../../toolkit/terminal/charts/plot.ts";
import { scaleOf, scaleText } from "../../../../toolkit/terminal/charts/scale.ts";
import { Grid, STYLE_SHIFT } from "../../../../toolkit/terminal/grid.ts";
import { frameText } from "../../../../toolkit/terminal/paint.ts";
import { aDevice, aSnapshot } from "../../../support/builders.ts";
import { GIB, nodeOf, PLAIN } from "../../../support/top.ts";

/** Eight readings a second apart fill four cells, one for each column of dots. */
function plotOf(readings: object[], height = 1) {
  const { history } = nodeOf(
    readings.map((fields, second) => aSnapshot({ at: second * 1000, devices: [aDevice(fields)] })),
    7000,
  );
  const allSeries = seriesRows(history, () => true).map(({ track }) => history.seriesOf(track));
  const grid = new Grid(4, height);
  const scale = scaleOf(allSeries);
  drawPlot(
    grid.cleared(),
    history.windowMs,
    allSeries.map((series, index) => ({ series, scale, style: index + 1 })),
  );
  const range = scaleText(allSeries[0].unit, scale);
  return { text: frameText(grid, PLAIN), styles: [...grid.cells].map((cell) => cell >>> STYLE_SHIFT), range };
}

const sm = (...values: (number | undefined)[]) => values.map((value) => ({ lanes: { sm: value } }));

it("puts each value at its height, and now at the right edge", () => {
  expect(plotOf(sm(0, 0, 1 / 3, 1 / 3, 2 / 3, 2 / 3, 1, 1)).text).toBe("⣀⠤⠒⠉\n");
  expect(plotOf(sm(1, 1)).text).toBe("   ⠉\n");
});

it("leaves a gap for absent readings instead of drawing 0 or joining the ends", () => {
  expect(plotOf(sm(1, 1, undefined, undefined, undefined, undefined, 1, 1)).text).toBe("⠉  ⠉\n");
});

it("lets lines that overlap take turns, each at its own value", () => {
  const same = plotOf(Array(8).fill({ lanes: { sm: 1, tensor: 1, fp16: 1 } }));
  expect([same.text, same.styles]).toEqual(["⠉⠉⠉⠉\n", [1, 2, 3, 1]]);
  const near = plotOf(Array(8).fill({ lanes: { sm: 1, tensor: 0 } }));
  expect([near.text, near.styles]).toEqual(["⣉⣉⣉⣉\n", [1, 2, 1, 2]]);
  const apart = plotOf(Array(8).fill({ lanes: { sm: 1, tensor: 0 } }), 2);
  expect(apart.styles).toEqual([1, 1, 1, 1, 2, 2, 2, 2]);
});

it.each([
  [{ powerWatts: 684 }, "0–800 W"],
  [{ temperatureCelsius: { core: 40 } }, "0–100°C"],
  [{ pcie: { rxBytesPerSecond: 1.2 * GIB } }, "0–1.5 GiB/s"],
  [{ pcie: { rxBytesPerSecond: 0.9 * GIB } }, "0–1 GiB/s"],
  [{ temperatureCelsius: { core: -7 } }, "-8°C to 100°C"],
])("rounds the scale for %j", (fields, range) => {
  expect(plotOf([fields]).range).toBe(range);
});
