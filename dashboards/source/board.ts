import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { boardLinks } from "./links.ts";
import { DATASOURCE, type Panel } from "./panels.ts";

interface LabelVariable {
  /** The variable is named after the label that it filters. */
  label: string;
  /** The series whose values it offers. */
  from: string;
  /** It has no "All", and starts with its first value. */
  single?: boolean;
}

export interface TextVariable {
  name: string;
  title: string;
  description: string;
  value: string;
}

const TARGET_VARIABLES: LabelVariable[] = [
  { label: "cluster", from: "accel_build_info" },
  { label: "job", from: 'accel_build_info{cluster=~"$cluster"}' },
];

export interface Board {
  /** The file's name, and the end of its uid. */
  name: string;
  title: string;
  description: string;
  /** They follow `cluster` and `job`, which every dashboard has. */
  variables: LabelVariable[];
  texts?: TextVariable[];
  rows: Record<string, Panel[]>;
  /** Rows that start closed. Grafana runs their queries only when someone opens them. */
  closedRows?: Record<string, Panel[]>;
  /** The least time between two points of a line. The cost of a line over many nodes grows with its points. */
  leastStep?: string;
}

function labelVariable({ label, from, single }: LabelVariable): dashboard.QueryVariableBuilder {
  const query = `label_values(${from}, ${label})`;
  const variable = new dashboard.QueryVariableBuilder(label)
    .datasource(DATASOURCE)
    .query(query)
    .definition(query)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.NaturalAsc);
  // `.*` also matches series that lack the label, such as workloads outside Kubernetes. A regex is only escaped
  // for variables that are `multi` or have `includeAll`, so a single one is `multi` too.
  return single
    ? variable.multi(true)
    : variable.multi(true).includeAll(true).allValue(".*").current({ text: "All", value: "$__all" });
}

function textVariable({ name, title, description, value }: TextVariable): dashboard.TextBoxVariableBuilder {
  return new dashboard.TextBoxVariableBuilder(name)
    .label(title)
    .description(description)
    .defaultValue(value)
    .current({ text: value, value });
}

export function buildDashboard(board: Board): dashboard.Dashboard {
  const { name, title, description, variables, texts = [], rows, closedRows = {}, leastStep } = board;
  const builder = new dashboard.DashboardBuilder(`accelens / ${title}`)
    .uid(`accelens-${name}`)
    .id(null)
    .description(description)
    .tags(["accelens"])
    .time({ from: "now-1h", to: "now" })
    .refresh("30s")
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .links(boardLinks(name))
    .withVariable(new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"));
  for (const variable of [...TARGET_VARIABLES, ...variables]) builder.withVariable(labelVariable(variable));
  for (const text of texts) builder.withVariable(textVariable(text));
  let id = 0;
  const placed = (panel: Panel): Panel => (leastStep ? panel.interval(leastStep) : panel).id(++id);
  for (const [heading, panels] of Object.entries(rows)) {
    builder.withRow(new dashboard.RowBuilder(heading).id(++id));
    for (const panel of panels) builder.withPanel(placed(panel));
  }
  for (const [heading, panels] of Object.entries(closedRows)) {
    const row = new dashboard.RowBuilder(heading).id(++id).collapsed(true);
    for (const panel of panels) row.withPanel(placed(panel));
    builder.withRow(row);
  }
  const built = builder.build();
  // The SDK's default hides the links to the other dashboards in a menu.
  for (const link of built.links ?? []) delete link.placement;
  return built;
}
