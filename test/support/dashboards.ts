import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./processes.ts";

export const BOARDS = Object.fromEntries(
  ["fleet", "node", "inference", "workloads"].map((name) => [
    name,
    JSON.parse(readFileSync(join(ROOT, `dashboards/${name}.json`), "utf8")),
  ]),
);

/** Those of closed rows included. */
export const panelsOf = (board) =>
  board.panels.flatMap((panel) => (panel.type === "row" ? (panel.panels ?? []) : panel));

/** Fills in a dashboard's variables as Grafana does: with `values`, or else a text box's default, or else "All". */
export function substitute(board, query: string, values: Record<string, string>) {
  return query.replace(/\$(\w+)/g, (_, name) => {
    const variable = board.templating.list.find((one) => one.name === name);
    const value = values[name] ?? (variable?.type === "textbox" ? variable.query : variable?.allValue);
    if (value === undefined) throw new Error(`$${name} has no value`);
    return value;
  });
}

/** The queries of a panel, with the variables filled in. */
export function queriesOf(name: string, title: string, values: Record<string, string>): string[] {
  const panel = panelsOf(BOARDS[name]).find((one) => one.title === title);
  return panel.targets.map(({ expr }) => substitute(BOARDS[name], expr, values));
}

/** Opens a dashboard as Grafana would on the last `seconds` before `end`, one query after another, closed rows left closed. */
export async function openDashboard(prometheus, name: string, end: number, seconds: number, values = {}) {
  const panels = [];
  for (const { title, type, targets, interval } of BOARDS[name].panels.filter((panel) => panel.type !== "row")) {
    // Grafana's step is at least the scrape interval and the panel's own, and its rate interval four of those.
    const step = interval === "1m" ? 60 : 15;
    const times = { __range: `${seconds}s`, __rate_interval: `${4 * step}s` };
    const began = performance.now();
    let series = 0;
    for (const { expr, instant } of targets) {
      const query = substitute(BOARDS[name], expr, { ...times, ...values });
      const { result } = instant
        ? await prometheus.api("query", { query, time: `${end}` })
        : await prometheus.api("query_range", { query, start: `${end - seconds}`, end: `${end}`, step: `${step}` });
      series += result.length;
    }
    panels.push({ title, type, series, seconds: (performance.now() - began) / 1000 });
  }
  return panels;
}
