/** One line's cells, by column heading in lower case with only its letters: `PCI-BDF` is `pcibdf`. */
export type ToolTableRow = Record<string, string | undefined>;

export interface Table {
  /** The text of a line that spans all columns, above the headings. */
  title?: string;
  columns: string[];
  /** The lines between each two rules. Only the last block of a table that was cut short lacks its closing rule. */
  blocks: ToolTableRow[][];
  cutShort: boolean;
}

const MAX_COLUMNS = 64;

function cellsOf(line: string): string[] {
  return line.slice(1, -1).split("|");
}

function rowOf(columns: readonly string[], cells: readonly string[]): ToolTableRow {
  return Object.fromEntries(columns.map((column, place) => [column, cells[place]?.trim()]));
}

/** Reads tables drawn with `+`, `-`, `=` and `|`. Columns are found by their bars, as rows are not always aligned. */
export function parseTables(text: string): Table[] {
  const tables: Table[] = [];
  let table: Table | undefined;
  let title: string | undefined;
  let block: ToolTableRow[] | undefined;
  for (const line of text.split("\n").map((whole) => whole.trim())) {
    if (/^\+[-=+]+\+$/.test(line)) {
      if (table && block) table.cutShort = false;
      block = undefined;
      continue;
    }
    if (!line.startsWith("|")) continue;
    const cells = line.endsWith("|") ? cellsOf(line) : [];
    if (cells.length === 1 && !block) {
      title = cells[0]?.trim();
      table = undefined;
    } else if (!table) {
      if (cells.length < 2 || cells.length > MAX_COLUMNS) continue;
      const columns = cells.map((cell) => cell.toLowerCase().replace(/[^a-z]/g, ""));
      table = { title, columns, blocks: [], cutShort: false };
      tables.push(table);
    } else {
      if (!block) table.blocks.push([]);
      block = table.blocks.at(-1);
      table.cutShort = true;
      // Bars beyond the last column belong to its text, as in a command line.
      if (cells.length >= table.columns.length) block?.push(rowOf(table.columns, cells));
    }
  }
  // Output that stops within a rule, or right after the headings.
  const last = tables.at(-1);
  if (last && /(?:^|\n)[ \t]*(?:\|[^\n]*|\+(?:[-=+]*[-=])?)$/.test(text.trimEnd().slice(-4096))) last.cutShort = true;
  return tables;
}
