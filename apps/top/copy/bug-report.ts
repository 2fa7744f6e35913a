import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { hasContent, type Table, tableAsMarkdown } from "../../../common/table.ts";
import { escapeMarkdown } from "../../../common/text/escape.ts";
import { formatSeconds } from "../../../common/text/format.ts";
import { printable } from "../../../common/text/printable.ts";
import { DEMO_NOTICE, findingTable, missingLaneTable, sourceTable } from "../../../exporters/tables/snapshot-tables.ts";
import type { History } from "../data/history.ts";
import { seriesRows } from "../data/statistics.ts";
import { metadataLines } from "./metadata.ts";
import { seriesTable } from "./series-table.ts";

function section(table: Table, introduction?: string): string[] {
  if (!hasContent(table)) return [];
  return [`## ${table.title}`, ...(introduction ? [introduction] : []), tableAsMarkdown(table)];
}

function verdictSection({ health }: Snapshot): string[] {
  if (!health) return [];
  const lines = [
    `Verdict: ${health.verdict}; action: ${health.action}`,
    ...health.reasons.map(({ summary }) => `Reason: ${summary}`),
    ...health.blindSpots.map(({ summary }) => `Not seen: ${summary}`),
  ];
  return ["## Drain verdict", lines.map((line) => `- ${escapeMarkdown(line)}`).join("\n")];
}

/** Just after the start the window is not full yet, and the report must not claim more than was seen. */
function windowSentence({ time }: Snapshot, history: History): string {
  const seconds = (milliseconds: number): string => formatSeconds(Math.round(milliseconds / 1000));
  const sentence = `The window is ${seconds(history.windowMs)} and ends at ${new Date(time).toISOString()}.`;
  if (history.reachMs >= history.windowMs) return sentence;
  return `${sentence} The readings cover its last ${seconds(history.reachMs)}.`;
}

/** All that a maintainer asks for first, as Markdown. It has every series, whatever the Table's filter. */
export function bugReport(snapshot: Snapshot, history: History): string {
  const rows = seriesRows(history, () => true);
  const blocks = [
    `# accelens report of ${escapeMarkdown(snapshot.host.hostname ?? "a host without a name")}`,
    ...(snapshot.agent.demo ? [`**${DEMO_NOTICE}**`] : []),
    ...section(findingTable(snapshot)),
    ...verdictSection(snapshot),
    ...section(sourceTable(snapshot)),
    ...section(missingLaneTable(snapshot)),
    "## Metadata",
    // An indented block is shown as it is, and no text inside can close it.
    metadataLines(snapshot)
      .map((line) => `    ${printable(line)}`)
      .join("\n"),
    ...section(seriesTable(snapshot, history, rows, printable), windowSentence(snapshot, history)),
  ];
  return `${blocks.join("\n\n")}\n`;
}
