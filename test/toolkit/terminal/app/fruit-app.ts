// The smallest app that uses each part of the toolkit. It shows that the toolkit needs nothing from `top`.

import { settingsFrom } from "../../../../common/settings/setting.ts";
import { showView } from "../../../../toolkit/terminal/app/index.ts";
import type { DataFeed, View } from "../../../../toolkit/terminal/app/view.ts";
import { drawChart } from "../../../../toolkit/terminal/charts/chart.ts";
import { type Series, scaleOf } from "../../../../toolkit/terminal/charts/scale.ts";
import { initialWidgetState, type WidgetState } from "../../../../toolkit/terminal/state.ts";
import { hue } from "../../../../toolkit/terminal/style.ts";
import type { Column } from "../../../../toolkit/terminal/widgets/columns.ts";
import { openDialog } from "../../../../toolkit/terminal/widgets/dialog.ts";
import { drawMeter } from "../../../../toolkit/terminal/widgets/meter.ts";
import { drawTable } from "../../../../toolkit/terminal/widgets/table.ts";
import { drawTabs } from "../../../../toolkit/terminal/widgets/tabs.ts";

interface Fruit {
  name: string;
  ripeness: number | undefined;
}

interface FruitState extends WidgetState {
  tab: "list" | "chart";
}

const COLUMNS: Column<Fruit>[] = [
  { title: "NAME", width: 10, cell: ({ name }) => [[name]], sortBy: { text: ({ name }) => name } },
  {
    title: "RIPE",
    width: 15,
    cell: ({ ripeness }, area) => drawMeter(area, ripeness, hue(0)),
    sortBy: { number: ({ ripeness }) => ripeness },
  },
];

const PICKED: Series = {
  label: "picked",
  unit: "count",
  now: 7,
  each(visit) {
    visit(0, 60_000);
    visit(7, 0);
  },
};

let fruits: Fruit[] = [];

async function load() {
  fruits = [
    { name: "plum10", ripeness: 0.2 },
    { name: "fig", ripeness: undefined },
    { name: "plum9", ripeness: 0.9 },
  ];
}

const feed: DataFeed = { settle: load, start: (changed) => load().then(changed) };

const view: View<FruitState> = {
  state: { ...initialWidgetState(), tab: "list" },
  help: [["y", "copy the name"]],
  headerRows: 1,
  draw(controls, area, effects) {
    const { state } = controls;
    const select = (tab: FruitState["tab"]) => {
      state.tab = tab;
    };
    drawTabs(controls, area.row(0), { tabs: ["list", "chart"], current: state.tab, select });
    if (state.tab === "chart") {
      const traces = [{ series: PICKED, scale: scaleOf([PICKED]), style: hue(1) }];
      drawChart(area.part(0, 1), 60_000, { title: [["Harvest"]], traces, statesScales: true });
      return;
    }
    const { selected } = drawTable(controls, area.part(0, 1), {
      name: "fruit",
      columns: COLUMNS,
      firstSort: "RIPE",
      rows: fruits,
      idOf: ({ name }) => name,
      searchText: ({ name }) => name,
      open() {
        state.dialog = "fruit";
      },
      openLabel: "look",
      bindKeys({ name }) {
        controls.key("y", () => effects?.deliver({ text: name, name: "the name", extension: "txt" }, "clipboard"));
      },
      empty: "No fruit",
    });
    if (state.dialog === "fruit") openDialog(controls, area, "Fruit", 20, 1).text(0, 0, `This is ${selected?.name}`);
  },
};

await showView(view, feed, settingsFrom({ once: String(process.argv.includes("--once")) }));
