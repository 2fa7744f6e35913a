import { type Chart, drawCharts } from "../../../toolkit/terminal/charts/chart.ts";
import { scaleText } from "../../../toolkit/terminal/charts/scale.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, type Line, MUTED, TEXT } from "../../../toolkit/terminal/style.ts";
import { lineWidth, packed } from "../../../toolkit/terminal/text.ts";
import { openDialog } from "../../../toolkit/terminal/widgets/dialog.ts";
import { drawList } from "../../../toolkit/terminal/widgets/scroll.ts";
import { LANE_KINDS } from "../data/kinds.ts";
import { deviceSubject } from "../data/readings.ts";
import { type Choice, type SeriesChoice, seriesChoices, sharesScale, subjectChoices } from "./chart-choices.ts";
import { deviceTitle } from "./marks.ts";
import type { TopControls } from "./state.ts";
import type { TabContext } from "./tab-context.ts";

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
function drawBar(controls: TopControls, area: Area, boxes: readonly Checkbox[], openAll: () => void): number {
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

function drawPicker(controls: TopControls, screen: Area, title: string, boxes: readonly Checkbox[]): void {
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

/** The All, Compute, Memory and System tabs. */
export function drawChartsTab({ controls, node, devices, dialogArea }: TabContext, area: Area): void {
  const { history, snapshot } = node;
  const { state } = controls;
  const series = seriesChoices(state, history, snapshot);
  const subjects = subjectChoices(state, history, snapshot, series);
  const boxes = { series: seriesBoxes(series), charts: subjects.map((choice) => checkbox(choice)) };
  const opener = (dialog: keyof typeof boxes) => (): void => {
    state.dialog = dialog;
  };
  controls.key("s", opener("series"), "series");
  controls.key("d", opener("charts"), "devices");

  // The All tab has many that are off, and a second row is worth more to the charts than to those.
  const ticked = boxes.series.filter(({ choice }) => choice.on || state.tab !== "all");
  const wanted = packed(ticked, ({ line }) => lineWidth(line), area.width - MORE_WIDTH, 2).length;
  const most = Math.max(area.height >= 24 ? 2 : 1, Math.min(wanted, Math.floor(area.height / 3)));
  let y = area.height > 2 ? drawBar(controls, area.part(0, 0, area.width, most), boxes.series, opener("series")) : 0;
  if (area.height - y > 6) y += drawBar(controls, area.row(y), boxes.charts, opener("charts"));

  const summaries = new Map(devices.map((summary) => [deviceSubject(summary.device).id, summary]));
  const on = series.filter((choice) => choice.on);
  const charts = subjects.flatMap(({ subject, on: shown }): Chart[] => {
    const tracks = history.subjects.get(subject.id)?.tracks;
    const summary = summaries.get(subject.id);
    const topLane = summary?.busiestLane && LANE_KINDS[summary.busiestLane];
    const traces = on.flatMap(({ id, scale, style }) => {
      const track = tracks?.get(id);
      return track && scale ? { series: history.seriesOf(track), scale, style, important: id === topLane?.id } : [];
    });
    const title: Line = summary ? deviceTitle(summary) : [[subject.name, BOLD]];
    return shown && traces.length > 0 ? [{ title, traces }] : [];
  });
  const rest = area.part(0, y);
  if (charts.length > 0) drawCharts(controls, "charts", rest, history.windowMs, charts);
  else rest.centered(series.length > 0 ? "Nothing ticked: press s or d" : "No readings for this tab", MUTED);

  if (state.dialog === "series") drawPicker(controls, dialogArea, "Series", boxes.series);
  if (state.dialog === "charts") drawPicker(controls, dialogArea, "Devices", boxes.charts);
}
