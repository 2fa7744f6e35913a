import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as Stat } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as Table } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as TimeSeries } from "@grafana/grafana-foundation-sdk/timeseries";

/** How Grafana writes a variable. */
export function variable(name: string): string {
  return `\${${name}}`;
}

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

function query(expression: string, index = 0): DataqueryBuilder {
  return new DataqueryBuilder()
    .refId(String.fromCharCode(65 + index))
    .datasource(DATASOURCE)
    .expr(expression);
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

/** Lines by legend. A gap in the data stays a gap. */
export function lines(about: About & { stacked?: boolean }, queries: Record<string, string>): Panel {
  const panel = described(new TimeSeries(), about, [8, 8])
    .targets(
      Object.entries(queries).map(([legend, expression], index) =>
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

/** Where a click on a column leads: a dashboard, and the columns that become its variables. */
const DRILL_DOWN: Record<string, [string, string[]]> = {
  instance: ["node", ["instance"]],
  device: ["node", ["instance", "device"]],
  endpoint: ["inference", ["instance", "endpoint"]],
  namespace: ["workloads", ["namespace"]],
  pod: ["workloads", ["namespace", "pod"]],
};

function link(uid: string, columns: string[]): { title: string; url: string } {
  const values = columns.map((column) => `var-${column}=${variable(`__data.fields.${column}:percentencode`)}`);
  const kept = [variable("datasource:queryparam"), variable("__url_time_range")];
  return { title: `Open the ${uid} dashboard`, url: `/d/accelens-${uid}?${[...values, ...kept].join("&")}` };
}

/** One row for each series, with `columns` from its labels, and its value under the heading `value` if that is given. */
export function table(about: About & { columns: string[]; value?: string }, expression: string): Panel {
  const { columns, value } = about;
  const names = value ? [...columns, "Value"] : columns;
  const order = Object.fromEntries(names.map((name, index) => [name, index]));
  const panel = described(new Table(), about, [12, 8])
    .withTarget(
      query(expression)
        .instant()
        .format("table" as Parameters<DataqueryBuilder["format"]>[0]),
    )
    .noValue("–")
    // The panel's unit would round a label that looks like a number, such as driver 570.144.
    .overrideByFieldType("string", [{ id: "unit", value: "string" }])
    .withTransformation({ id: "filterFieldsByName", options: { include: { names } } })
    .withTransformation({
      id: "organize",
      options: { indexByName: order, renameByName: value ? { Value: value } : {} },
    });
  for (const [column, [uid, needed]] of Object.entries(DRILL_DOWN)) {
    if (needed.every((name) => columns.includes(name)))
      panel.overrideByName(column, [{ id: "links", value: [link(uid, needed)] }]);
  }
  return panel;
}
