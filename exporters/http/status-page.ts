import type { Snapshot } from "../../agent/model/snapshot.ts";
import { hasContent, type Table, tableAsHtml } from "../../common/table.ts";
import { escapeHtml } from "../../common/text/escape.ts";
import * as report from "../tables/snapshot-tables.ts";

const ROUTES = ["metrics", "metrics/endpoints", "api/v1/snapshot", "api/v1/history", "api/v1/targets"];
const REFRESH_SECONDS = 5;

const STYLE = `
:root { color-scheme: light dark; --line: #8884; --dim: #777; --critical: #d1242f; --warning: #b86e00; }
@media (prefers-color-scheme: dark) { :root { --dim: #9a9a9a; --critical: #ff7b72; --warning: #e3b341; } }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 74rem; margin: 1.5rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; margin: 0; } h2 { font-size: 1.05rem; margin: 1.6rem 0 .3rem; }
p { margin: .25rem 0; } nav a { margin-right: 1rem; } section { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid var(--line); white-space: nowrap; }
th, .dim, .empty { color: var(--dim); font-weight: normal; } td.remarks { white-space: normal; width: 70%; }
.critical td:not(.remarks) { color: var(--critical); font-weight: 600; }
.warning td:not(.remarks) { color: var(--warning); font-weight: 600; }
.demo { background: #ffd33d; color: #000; padding: .3rem .6rem; margin-bottom: .8rem; font-weight: 600; }`;

function section(table: Table): string {
  return hasContent(table) ? `<section><h2>${escapeHtml(table.title)}</h2>${tableAsHtml(table)}</section>` : "";
}

export function statusPage(snapshot: Snapshot): string {
  const title = escapeHtml(`accelens on ${snapshot.host.hostname ?? "this host"}`);
  const tables = [
    report.verdictTable,
    report.findingTable,
    report.deviceTable,
    report.laneTable,
    report.missingLaneTable,
    report.engineTable,
    report.workloadTable,
    report.endpointTable,
    report.sourceTable,
  ];
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="${REFRESH_SECONDS}"><link rel="icon" href="data:,"><title>${title}</title><style>${STYLE}</style></head>
<body>${snapshot.agent.demo ? `<p class="demo">${report.DEMO_NOTICE}</p>` : ""}<h1>${title}</h1>
<p class="dim">Version ${escapeHtml(snapshot.agent.version)}, read at ${new Date(snapshot.time).toISOString()}. ${escapeHtml(report.hostLine(snapshot))}</p>
<nav>${ROUTES.map((route) => `<a href="${route}">/${route}</a>`).join(" ")}</nav>
${tables.map((table) => section(table(snapshot))).join("\n")}
</body></html>
`;
}
