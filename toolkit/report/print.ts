import type { Snapshot } from "../../agent/model/snapshot.ts";
import { alignColumns } from "../../common/table.ts";
import { printable } from "../../common/text/printable.ts";
import { DEMO_NOTICE, type Table } from "../../exporters/report.ts";

const REMARK_INDENT = "      ";

/** Wraps on a terminal only: a pipe gets whole sentences, for grep. */
function remarkLines(remark: string): string[] {
  const room = process.stdout.isTTY
    ? Math.max(30, process.stdout.columns - REMARK_INDENT.length - 1)
    : Number.POSITIVE_INFINITY;
  const lines: string[] = [];
  for (const word of printable(remark).split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < room) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines.map((line) => REMARK_INDENT + line);
}

function tableLines({ title, columns, rows, empty }: Table): string[] {
  if (rows.length === 0) return empty ? ["", title, `  ${empty}`] : [];
  const [head, ...lines] = alignColumns([
    columns.map((column) => column.toUpperCase()),
    ...rows.map((row) => row.cells),
  ]);
  const body = rows.flatMap(({ remarks = [], alarm }, index) => [
    `${alarm ? "!" : " "} ${lines[index]}`,
    ...remarks.flatMap((remark) => (remark ? remarkLines(remark) : [])),
  ]);
  return ["", title, `  ${head}`, ...body];
}

export function printReport(snapshot: Snapshot, summary: string, tables: Table[]): void {
  const title = `accelens ${snapshot.agent.version} on ${snapshot.host.hostname ?? "this host"}, ${new Date(snapshot.time).toISOString()}`;
  const head = [...(snapshot.agent.demo ? [DEMO_NOTICE] : []), title, summary].map(printable);
  process.stdout.write(`${[...head, ...tables.flatMap(tableLines)].join("\n")}\n`);
}

/** JSON leaves C1 controls as they are, and a terminal would act on them. */
export function printJson(value: unknown): void {
  const escaped = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  process.stdout.write(`${JSON.stringify(value, undefined, 2).replace(/[\u007f-\u009f]/g, escaped)}\n`);
}
