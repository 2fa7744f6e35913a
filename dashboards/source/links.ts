import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";

/** How Grafana writes a variable. */
export function variable(name: string): string {
  return `\${${name}}`;
}

const TITLES: Record<string, string> = { fleet: "Fleet", node: "Node", inference: "Inference", workloads: "Workloads" };

/** Every dashboard has these variables, and a link passes them on. */
const SHARED = ["datasource", "cluster", "job"];

function urlOf(name: string, parameters: string[]): string {
  return `/d/accelens-${name}?${parameters.join("&")}`;
}

const current = (name: string): string => variable(`${name}:queryparam`);

/** The links at the top. Node is never given another dashboard's `instance`, which is usually all of them. */
export function boardLinks(from: string): dashboard.DashboardLinkBuilder[] {
  return Object.entries(TITLES)
    .filter(([name]) => name !== from)
    .map(([name, title]) =>
      new dashboard.DashboardLinkBuilder(title)
        .type(dashboard.DashboardLinkType.Link)
        .url(urlOf(name, (name === "node" ? SHARED : [...SHARED, "instance"]).map(current)))
        .includeVars(false)
        .keepTime(true),
    );
}

/** Where a click on a column leads: a dashboard, and the columns that become its variables. */
const DRILL_DOWN: Record<string, [string, string[]]> = {
  instance: ["node", ["instance"]],
  device: ["node", ["instance", "device"]],
  endpoint: ["inference", ["instance", "endpoint"]],
  namespace: ["workloads", ["namespace"]],
  pod: ["workloads", ["namespace", "pod"]],
};

/** The link of one column in a table that has `columns`, if it has one. */
export function columnLink(column: string, columns: readonly string[]): { title: string; url: string } | undefined {
  const [name, needed] = DRILL_DOWN[column] ?? [];
  if (!name || !needed?.every((one) => columns.includes(one))) return undefined;
  const clicked = needed.map((one) => `var-${one}=${variable(`__data.fields.${one}:percentencode`)}`);
  const url = urlOf(name, [...clicked, ...SHARED.map(current), variable("__url_time_range")]);
  return { title: `Open the ${name} dashboard`, url };
}
