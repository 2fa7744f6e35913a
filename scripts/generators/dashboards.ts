import { readFileSync } from "node:fs";
import { buildDashboard } from "../../dashboards/source/board.ts";
import { fleet } from "../../dashboards/source/fleet.ts";
import { inference } from "../../dashboards/source/inference.ts";
import { node } from "../../dashboards/source/node.ts";
import { workloads } from "../../dashboards/source/workloads.ts";
import type { Generator } from "../generated.ts";

/** A Helm chart can read only its own folder, so it gets copies of the dashboards and rules. */
const CHART_FILES = "daemonset/chart/files";

export const generate: Generator = () => {
  const files: Record<string, string> = {};
  for (const board of [fleet, node, inference, workloads]) {
    const dashboard = buildDashboard(board);
    files[`dashboards/${board.name}.json`] = `${JSON.stringify(dashboard, undefined, 2)}\n`;
    files[`${CHART_FILES}/dashboards/${board.name}.json`] = `${JSON.stringify(dashboard)}\n`;
  }
  for (const rules of ["recording.yml", "alerts.yml"]) {
    files[`${CHART_FILES}/rules/${rules}`] = readFileSync(
      new URL(`../../prometheus/rules/${rules}`, import.meta.url),
      "utf8",
    );
  }
  return files;
};
