import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DATASOURCE, type Panel } from "./panels.ts";

export interface Board {
  /** The file's name, and the end of its uid. */
  name: string;
  title: string;
  description: string;
  /** Each is named after the label that it filters, and takes its values from the series `from`. */
  variables: { label: string; from: string; single?: boolean }[];
  rows: Record<string, Panel[]>;
}

function labelVariable({ label, from, single }: Board["variables"][number]): dashboard.QueryVariableBuilder {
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

export function buildDashboard({ name, title, description, variables, rows }: Board): dashboard.Dashboard {
  const builder = new dashboard.DashboardBuilder(`accelens / ${title}`)
    .uid(`accelens-${name}`)
    .id(null)
    .description(description)
    .tags(["accelens"])
    .time({ from: "now-1h", to: "now" })
    .refresh("30s")
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder("accelens")
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags(["accelens"])
        .includeVars(true)
        .keepTime(true),
    )
    .withVariable(new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"));
  for (const variable of variables) builder.withVariable(labelVariable(variable));
  let id = 0;
  for (const [heading, panels] of Object.entries(rows)) {
    builder.withRow(new dashboard.RowBuilder(heading).id(++id));
    for (const panel of panels) builder.withPanel(panel.id(++id));
  }
  const built = builder.build();
  // The SDK's default hides the links to the other dashboards in a menu.
  for (const link of built.links ?? []) delete link.placement;
  return built;
}
