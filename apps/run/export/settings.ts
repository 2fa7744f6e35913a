import { option, type Settings, UsageError } from "../../../common/settings/setting.ts";
import { oneOf } from "../../../common/settings/values.ts";

const FORMATS = ["csv", "jsonl"] as const;
export const TABLE_NAMES = ["devices", "jobs", "processes", "engines", "series", "host", "findings"] as const;
export type TableName = (typeof TABLE_NAMES)[number];

export interface RowChoice {
  format: (typeof FORMATS)[number];
  table: TableName;
}

export const rowFormat = option({
  flag: "format",
  placeholder: "FORMAT",
  help: "write rows of plain values, as csv or jsonl",
  type: oneOf(FORMATS),
});

export const rowTable = option({
  flag: "table",
  placeholder: "TABLE",
  help: "what the rows of --format describe; without it, devices",
  type: oneOf(TABLE_NAMES),
});

/** `undefined` when no rows were asked for. */
export function chosenRows(setting: Settings): RowChoice | undefined {
  const format = setting(rowFormat);
  const table = setting(rowTable);
  if (format) return { format, table: table ?? "devices" };
  if (table) throw new UsageError("--table goes with --format csv or --format jsonl");
  return undefined;
}
