// A list of agents, as an editor or a spreadsheet saves it.
import { parse } from "csv-parse/sync";
import { messageOf } from "../../../common/errors.ts";
import { UsageError } from "../../../common/settings/setting.ts";
import { readTextFile } from "../../../common/text-file.ts";
import { agentAddress } from "./settings.ts";

/** The names that the column of addresses may have. Where a file has several, the first of these is used. */
const ADDRESS_COLUMNS = ["url", "address", "ip", "hostname", "host", "node"];

interface FileRow {
  line: number;
  cells: string[];
}

/** The separator that the text holds most often. The others may then stand inside a cell. */
function separatorOf(text: string): string {
  const cells = text.replace(/#.*/g, "");
  const count = (separator: string): number => cells.split(separator).length;
  return [",", ";", "\t"].reduce((most, separator) => (count(separator) > count(most) ? separator : most));
}

/** The rows that hold anything, with their line numbers. */
function rowsOf(text: string): FileRow[] {
  const rows: FileRow[] = [];
  // Excel may name the separator in a first line of its own.
  parse(text.replace(/^sep=./i, ""), {
    delimiter: separatorOf(text),
    comment: "#",
    relax_column_count: true,
    relax_quotes: true,
    on_record(record: string[], { lines }) {
      const cells = record.map((cell) => cell.trim());
      if (cells.some(Boolean)) rows.push({ line: lines, cells });
      return null;
    },
  });
  return rows;
}

/** A URL parser takes a bare number for an IP address, but in a list it is a row number or a port. */
function urlOf(text: string): URL | undefined {
  return /^\d+$/.test(text) ? undefined : agentAddress.parse(text);
}

function addressAt(line: number, text: string): URL {
  const url = urlOf(text);
  // The text is not repeated, because an address may hold a password.
  if (!url) throw new Error(`line ${line} does not hold ${agentAddress.accepts}`);
  return url;
}

function columnNamed({ cells }: FileRow, names: readonly string[]): number | undefined {
  const titles = cells.map((cell) => cell.toLowerCase());
  return names.map((name) => titles.indexOf(name)).find((column) => column >= 0);
}

function addressesUnder(header: FileRow, column: number, rows: readonly FileRow[]): URL[] {
  const portColumn = columnNamed(header, ["port"]);
  return rows.map(({ line, cells }) => {
    // A separator inside an unquoted cell shifts the rest, and another word would be taken for the host.
    if (cells.slice(header.cells.length).some(Boolean))
      throw new Error(`line ${line} has more columns than the header`);
    const address = cells[column] ?? "";
    const port = portColumn === undefined ? undefined : cells[portColumn];
    return addressAt(line, port ? `${address}:${port}` : address);
  });
}

function addressesWithoutHeader(rows: readonly FileRow[]): URL[] {
  return rows.flatMap(({ line, cells }) => {
    const filled = cells.filter(Boolean);
    if (filled.length > 1 && rows.length > 1) {
      throw new Error(`line ${line} has several columns: add a first row that names one of them "address"`);
    }
    return filled.map((cell) => addressAt(line, cell));
  });
}

function addressesIn(rows: readonly FileRow[]): URL[] {
  for (const [index, row] of rows.entries()) {
    const column = columnNamed(row, ADDRESS_COLUMNS);
    if (column !== undefined) return addressesUnder(row, column, rows.slice(index + 1));
    // A title may stand above the header, but an address may not: a later host that is called "node" is no header.
    if (urlOf(row.cells.filter(Boolean).join(" "))) break;
  }
  return addressesWithoutHeader(rows);
}

/** Throws a usage error that names the file, the line and the cause. */
export function readAddressFile(file: string): URL[] {
  let text: string;
  try {
    text = readTextFile(file);
  } catch (error) {
    throw new UsageError(`--from-file: ${messageOf(error)}`);
  }
  try {
    const urls = addressesIn(rowsOf(text));
    if (urls.length === 0) throw new Error("it lists no address");
    return urls;
  } catch (error) {
    throw new UsageError(`--from-file ${file}: ${messageOf(error)}`);
  }
}
