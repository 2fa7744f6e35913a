import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, type Line, MUTED, TEXT } from "../../../toolkit/terminal/style.ts";
import { lineWidth, packed } from "../../../toolkit/terminal/text.ts";
import type { DeviceSummary } from "../data/device-summary.ts";
import type { NodeView } from "../data/node.ts";
import { deviceSubject } from "../data/readings.ts";
import { type Chart, drawCharts } from "./chart.ts";
import { type Choice, type SeriesChoice, seriesChoices, sharesScale, subjectChoices } from "./chart-choices.ts";
import type { Controls } from "./controls.ts";
import { openDialog } from "./dialog.ts";
import { scaleText } from "./legend.ts";
import { deviceTitle } from "./marks.ts";
import { drawList } from "./scroll.ts";

interface Checkbox {
  choice: Choice;
  line: Line;
}

function checkbox(choice: Choice, style = TEXT, note = ""): Checkbox {
  const text = `[${choice.on ? "x" : " "}] ${choice.label}`;
  return {
    choice,
    line: [
      [text, choice.on ? style : MUTED],
      [note, MUTED],
    ],
  };
}

/** A scale is stated after the last of the neighbours that share it. */
function seriesBoxes(series: readonly SeriesChoice[]): Checkbox[] {
  return series.map((choice, index) => {
    const { kind, scale, style } = choice;
    const states = scale && kind.unit !== "ratio" && !sharesScale(choice, series[index + 1]);
    return checkbox(choice, style, states ? ` ${scaleText(kind.unit, scale)}` : "");
  });
}

const MORE_WIDTH = 5;

/** Draws as many as fit, the ticked ones before any other, and returns the number of rows used. */
function drawBar(controls: Controls, area: Area, boxes: readonly Checkbox[], openAll: () => void): number {
  const gap = area.width >= 120 ? 2 : 1;
  const rowsOf = (some: readonly Checkbox[], width: number): Checkbox[][] =>
    packed(some, ({ line }) => lineWidth(line), width, gap);
  let rows = rowsOf(boxes, area.width);
  if (rows.length > area.height) {
    const width = area.width - MORE_WIDTH;
    const ticked = boxes.filter(({ choice }) => choice.on);
    const kept = new Set(
      rowsOf([...ticked, ...boxes.filter(({ choice }) => !choice.on)], width)
        .slice(0, area.height)
        .flat(),
    );
    rows = rowsOf(
      boxes.filter((box) => kept.has(box)),
      width,
    ).slice(0, area.height);
  }
  const more = boxes.length - rows.flat().length;
  for (const [y, row] of rows.entries()) {
    let x = 0;
    for (const { line, choice } of row) x = controls.button(area, x, y, line, choice.toggle) + gap;
    if (more > 0 && y === rows.length - 1) controls.button(area, x, y, [[`+${more}`, ACCENT]], openAll);
  }
  return rows.length;
}

function drawPicker(controls: Controls, screen: Area, title: string, boxes: readonly Checkbox[]): void {
  const width = boxes.reduce((most, { line }) => Math.max(most, lineWidth(line) + 1), 30);
  const inside = openDialog(controls, screen, title, width, boxes.length);
  const selected = drawList(controls, inside, {
    name: `${title} ${controls.state.tab}`,
    rows: boxes,
    idOf: ({ choice }) => choice.id,
    draw: (area, { line }) => area.line(0, 0, line),
    open: ({ choice }) => choice.toggle(),
    openLabel: "tick",
    opensAtOnce: true,
  });
  const tickWhere = (wanted: (box: Checkbox) => boolean) => (): void => {
    for (const box of boxes) if (box.choice.on !== wanted(box)) box.choice.toggle();
  };
  controls.key([" ", "x"], () => selected?.choice.toggle());
  controls.key(
    "o",
    tickWhere((box) => box === selected),
    "only this",
  );
  controls.key(
    "a",
    tickWhere(() => true),
    "all",
  );
  controls.key(
    "n",
    tickWhere(() => false),
    "none",
  );
}

/** The All, Compute, Memory and System tabs. Returns what draws their dialog, when one is open. */
export function drawChartsTab(
  controls: Controls,
  area: Area,
  { history, snapshot }: NodeView,
  devices: readonly DeviceSummary[],
): (screen: Area) => void {
  const { state } = controls;
  const series = seriesChoices(state, history, snapshot);
  const subjects = subjectChoices(state, history, snapshot, series);
  const boxes = { series: seriesBoxes(series), charts: subjects.map((choice) => checkbox(choice)) };
  const opener = (overlay: keyof typeof boxes) => (): void => {
    state.overlay = overlay;
  };
  controls.key("s", opener("series"), "series");
  controls.key("d", opener("charts"), "devices");

  // The All tab has many that are off, and a second row is worth more to the charts than to those.
  const ticked = boxes.series.filter(({ choice }) => choice.on || state.tab !== "all");
  const wanted = packed(ticked, ({ line }) => lineWidth(line), area.width - MORE_WIDTH, 2).length;
  const most = Math.max(area.height >= 24 ? 2 : 1, Math.min(wanted, Math.floor(area.height / 3)));
  let y = area.height > 2 ? drawBar(controls, area.part(0, 0, area.width, most), boxes.series, opener("series")) : 0;
  if (area.height - y > 6) y += drawBar(controls, area.row(y), boxes.charts, opener("charts"));

  const titles = new Map(devices.map((summary) => [deviceSubject(summary.device).id, deviceTitle(summary)]));
  const on = series.filter((choice) => choice.on);
  const charts = subjects.flatMap(({ subject, on: shown }): Chart[] => {
    const tracks = history.subjects.get(subject.id)?.tracks;
    const traces = on.flatMap(({ id, scale, style }) => {
      const track = tracks?.get(id);
      return track && scale ? { track, scale, style } : [];
    });
    const title = titles.get(subject.id) ?? [[subject.name, BOLD]];
    return shown && traces.length > 0 ? [{ title, traces }] : [];
  });
  const rest = area.part(0, y);
  if (charts.length > 0) drawCharts(controls, "charts", rest, history, charts);
  else rest.centered(series.length > 0 ? "Nothing ticked: press s or d" : "No readings for this tab", MUTED);

  return (screen) => {
    if (state.overlay === "series") drawPicker(controls, screen, "Series", boxes.series);
    if (state.overlay === "charts") drawPicker(controls, screen, "Devices", boxes.charts);
  };
}
