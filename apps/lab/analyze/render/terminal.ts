import { alignColumns, widthOf } from "../../../../common/table.ts";
import { printable } from "../../../../common/text/printable.ts";
import { type Part, READING_GUIDE, SIMULATED } from "../report.ts";

export interface Look {
  /** Missing for a pipe: a sentence that is not wrapped can be found with grep. */
  columns?: number;
  colour: boolean;
  tables: boolean;
}

const MAX_TEXT_COLUMNS = 120;

function wrapped(text: string, columns: number, first: string): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of printable(text).split(" ")) {
    if (line !== "" && first.length + widthOf(`${line} ${word}`) > columns) {
      lines.push(line);
      line = word;
    } else line = line === "" ? word : `${line} ${word}`;
  }
  return [...lines, line].map((one, at) => (at === 0 ? first : " ".repeat(first.length)) + one);
}

/** The tables come first and the answers last, since the end is what stays on the screen. */
export function renderTerminal(parts: readonly Part[], look: Look): string {
  const columns = look.columns === undefined ? Number.POSITIVE_INFINITY : Math.min(look.columns, MAX_TEXT_COLUMNS);
  const styled =
    (code: number) =>
    (text: string): string =>
      look.colour ? `\x1b[${code}m${text}\x1b[0m` : text;
  const [bold, dim, yellow] = [styled(1), styled(2), styled(33)];
  const list = (title: string, items: readonly string[]): string[] =>
    items.length === 0 ? [] : ["", title, ...items.flatMap((item) => wrapped(item, columns, "  - "))];

  const tables = (part: Part): string[] =>
    part.sections.flatMap(({ name, tables }) =>
      tables.flatMap(({ title, header, rows }) => {
        const [head = "", ...body] = alignColumns([header, ...rows]).map((line) => `  ${line}`);
        return ["", `${bold(name)}: ${title}`, dim(head), ...body];
      }),
    );
  const lines = parts.toReversed().flatMap((part) => {
    const label = part.simulated ? wrapped(SIMULATED, columns, "").map(yellow) : [];
    return [
      "",
      bold(printable(part.title)),
      ...label,
      ...alignColumns(part.facts).map((line) => dim(`  ${line}`)),
      ...(look.tables ? tables(part) : []),
      ...part.sections
        .toReversed()
        .flatMap(({ name, question, answers }) => list(`${bold(name)}: ${question}`, answers)),
      ...list(bold("Advice"), part.advice),
      ...list(yellow("Read with care"), part.cautions),
      ...(label.length > 0 ? ["", ...label] : []),
    ];
  });
  return `${[...lines.slice(1), "", ...wrapped(READING_GUIDE, columns, "").map(dim)].join("\n")}\n`;
}
