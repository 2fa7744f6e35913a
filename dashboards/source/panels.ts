import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as Stat } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as Table } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as TimeSeries } from "@grafana/grafana-foundation-sdk/timeseries";
import { columnLink, variable } from "./links.ts";
import { highestInRange } from "./query.ts";

export const DATASOURCE = { type: "prometheus", uid: variable("datasource") };

export type Panel = Stat | Table | TimeSeries;

export interface About {
  title: string;
  description: string;
  /** A Grafana unit id. */
  unit: string;
  /** Of 24 columns. */
  width?: number;
}

function described<T extends Panel>(panel: T, { title, description, unit, width }: About, size: [number, number]): T {
  panel.title(title).description(description).unit(unit).datasource(DATASOURCE);
  panel.span(width ?? size[0]).height(size[1]);
  return panel;
}

function refId(index: number): string {
  return String.fromCharCode(65 + index);
}

function query(expression: string, index = 0): DataqueryBuilder {
  return new DataqueryBuilder().refId(refId(index)).datasource(DATASOURCE).expr(expression);
}

/** One current figure. With `alarm`, it takes that colour from 1 up. */
export function stat(about: About & { alarm?: "red" | "orange" }, expression: string): Panel {
  const steps = [{ color: "text", value: null }, ...(about.alarm ? [{ color: about.alarm, value: 1 }] : [])];
  return described(new Stat(), about, [4, 4])
    .withTarget(query(expression).instant())
    .noValue("–")
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["last"]))
    .thresholds(new dashboard.ThresholdsConfigBuilder().mode(dashboard.ThresholdsMode.Absolute).steps(steps));
}

export const MOST_LINES = 20;
/** The legend of the line that completes a stack. It has no data while every series has a line of its own. */
export const OTHERS = "all others";
/** Labels that have only a few values, however large the cluster. */
const FEW_VALUED = ["vendor", "lane", "source", "engine", "role", "from", "to", "kind"];

function growsWithCluster(legend: string): boolean {
  return [...legend.matchAll(/\{\{(\w+)\}\}/g)].some(([, label = ""]) => !FEW_VALUED.includes(label));
}

/** Narrows queries by legend to `MOST_LINES` lines in all, by keeping the highest of those that could have more. */
function withinMostLines(queries: Record<string, string>, stacked: boolean): [string, string][] {
  const legends = Object.keys(queries);
  const growing = legends.filter(growsWithCluster).length;
  const each = Math.floor((MOST_LINES - (legends.length - growing) - Number(stacked)) / growing);
  return Object.entries(queries).flatMap(([legend, expression]): [string, string][] => {
    if (!growsWithCluster(legend)) return [[legend, expression]];
    const highest = highestInRange(each, expression);
    const drawn: [string, string] = [legend, `(${expression}) and ${highest}`];
    return stacked ? [drawn, [OTHERS, `sum((${expression}) unless ${highest})`]] : [drawn];
  });
}

/** Lines by legend. A gap in the data stays a gap. */
export function lines(about: About & { stacked?: boolean }, queries: Record<string, string>): Panel {
  const limit = Object.keys(queries).some(growsWithCluster)
    ? ` At most the ${MOST_LINES} highest lines are drawn.`
    : "";
  const panel = described(new TimeSeries(), { ...about, description: about.description + limit }, [8, 8])
    .targets(
      withinMostLines(queries, about.stacked ?? false).map(([legend, expression], index) =>
        query(expression, index).legendFormat(legend).range(),
      ),
    )
    .spanNulls(false)
    .min(0)
    .showPoints(common.VisibilityMode.Auto)
    .fillOpacity(about.stacked ? 35 : 0)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending),
    );
  if (about.unit === "percentunit") panel.axisSoftMax(1);
  return about.stacked
    ? panel.stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal).group("A"))
    : panel;
}

const MOST_ROWS = 100;

interface TableAbout extends About {
  /** The labels to show. */
  columns: string[];
  mostRows?: number;
}

/** One column of figures in a table. */
export interface Figure {
  heading: string;
  unit: string;
  expression: string;
}

/** A table with a row for each set of labels, sorted by the field of the first query. `headings` are by field. */
function sortedTable(about: TableAbout, expressions: string[], headings: Record<string, string>): Table {
  const { columns, mostRows = MOST_ROWS } = about;
  const names = [...columns, ...Object.keys(headings)];
  const description = `${about.description} It has at most ${mostRows} rows.`;
  const panel = described(new Table(), { ...about, description }, [12, 8])
    .targets(
      expressions.map((expression, index) =>
        query(`sort_desc(topk(${mostRows}, ${expression}))`, index)
          .instant()
          .format("table" as Parameters<DataqueryBuilder["format"]>[0]),
      ),
    )
    .noValue("–")
    // The panel's unit would round a label that looks like a number, such as driver 570.144.
    .overrideByFieldType("string", [{ id: "unit", value: "string" }])
    .withTransformation({ id: "merge", options: {} })
    .withTransformation({ id: "sortBy", options: { sort: [{ field: valueField(0, expressions), desc: true }] } })
    .withTransformation({ id: "filterFieldsByName", options: { include: { names } } })
    .withTransformation({
      id: "organize",
      options: { indexByName: Object.fromEntries(names.map((name, index) => [name, index])), renameByName: headings },
    });
  for (const column of columns) {
    const link = columnLink(column, columns);
    if (link) panel.overrideByName(column, [{ id: "links", value: [link] }]);
  }
  return panel;
}

/** Grafana puts the query's letter in the name only when a panel has several queries. */
function valueField(index: number, queries: readonly unknown[]): string {
  return queries.length > 1 ? `Value #${refId(index)}` : "Value";
}

/** One row for each series, the highest first. Its value is shown under the heading `value`, if that is given. */
export function table(about: TableAbout & { value?: string }, expression: string): Panel {
  return sortedTable(about, [expression], about.value ? { Value: about.value } : {});
}

/** Several figures side by side, sorted by the first. Their series must have the same labels. */
export function figuresTable(about: Omit<TableAbout, "unit">, figures: Figure[]): Panel {
  const headings = Object.fromEntries(figures.map(({ heading }, index) => [valueField(index, figures), heading]));
  const expressions = figures.map(({ expression }) => expression);
  const panel = sortedTable({ ...about, unit: "none" }, expressions, headings);
  for (const { heading, unit } of figures) panel.overrideByName(heading, [{ id: "unit", value: unit }]);
  return panel;
}
