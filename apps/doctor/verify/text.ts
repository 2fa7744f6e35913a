// A verification as tables for a person.
import { type Table, type TableRow, tableAsText } from "../../../common/table.ts";
import { ABSENT, counted, formatByteRate, formatJoules } from "../../../common/text/format.ts";
import { printable } from "../../../common/text/printable.ts";
import type { CallTime, Comparison, DeviceComparison, Value, Verification } from "./format.ts";

const RESULT_WORDS = { differ: "DIFFER", agree: "agree", not_comparable: "not comparable" };

function rounded(value: number, decimals: number): number {
  return Number(value.toFixed(decimals));
}

/** Our figures are shown in the units that the tools use, and less rounded than elsewhere, so that the eye can compare. */
const NUMBER_FORMS: readonly [RegExp, (value: number) => string][] = [
  [/BytesPerSecond$/, formatByteRate],
  [/Bytes$/, (bytes) => `${rounded(bytes / 2 ** 20, 1)} MiB`],
  [/Watts$/, (watts) => `${watts.toFixed(2)} W`],
  [/Joules$/, formatJoules],
  [/Celsius/, (celsius) => `${rounded(celsius, 2)} C`],
  [/Hertz/, (hertz) => `${rounded(hertz / 1e6, 1)} MHz`],
  [/Seconds$/, (seconds) => `${rounded(seconds * 1e6, 0)} µs`],
  [/^performanceState$/, (state) => `P${state}`],
  [/tilization$|Ratio$|Occupancy$|Active$|\blanes\.|^cores\./, (ratio) => `${rounded(ratio * 100, 2)} %`],
];

export function valueText(reading: string, value: Value | undefined): string {
  if (value === undefined) return ABSENT;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string") return value;
  const form = NUMBER_FORMS.find(([pattern]) => pattern.test(reading))?.[1] ?? String;
  return form(value);
}

/** Only the last digits of a masked UUID tell anything, and the rest would double the table's width. */
function shortened(cell: string): string {
  return cell.replace(/0{8}-0000-4000-8000-0{8}/, "…");
}

function rowOf({ reading, result, ours, before, after, reason, onlyIn }: Comparison): TableRow {
  const isPrinted = before !== undefined || after !== undefined;
  // Most values stand still, and a long one would otherwise make every line too wide.
  const later = isPrinted && after === before ? "same" : after;
  const warning = onlyIn ? "warning" : undefined;
  return {
    cells: [reading, RESULT_WORDS[result], valueText(reading, ours), before ?? ABSENT, later ?? ABSENT].map(shortened),
    remarks: [isPrinted || result === "differ" || reading === "up" ? reason : undefined],
    alarm: result === "differ" ? "critical" : warning,
  };
}

function rank({ result, onlyIn }: Comparison): number {
  if (result === "differ") return 0;
  if (onlyIn) return 1;
  return result === "agree" ? 2 : 3;
}

function deviceTable({ device, model, tool, readings }: DeviceComparison): Table {
  return {
    title: `${device}${model ? ` (${model})` : ""} against ${tool}`,
    columns: ["READING", "RESULT", "ACCELENS", "TOOL BEFORE", "TOOL AFTER"],
    rows: readings.toSorted((a, b) => rank(a) - rank(b)).map(rowOf),
  };
}

function callTable(calls: readonly CallTime[]): Table {
  const milliseconds = (seconds: number): string => (seconds * 1000).toFixed(3);
  return {
    title: "Time in each call to a driver or tool",
    columns: ["CALL", "TIMES", "MEAN MS", "LONGEST MS", "TOTAL MS"],
    rightAligned: [1, 2, 3, 4],
    rows: calls.map(({ call, count, meanSeconds, longestSeconds, totalSeconds }) => ({
      cells: [call, String(count), ...[meanSeconds, longestSeconds, totalSeconds].map(milliseconds)],
    })),
  };
}

/** A source that is absent is worth a line only when it may be the reason for the verdict. */
function sourceTable({ sources, problems, devices }: Verification): Table {
  const lacksDevices = problems.length > 0 || devices.some(({ readings }) => readings[0]?.reading === "listed");
  const shown = sources.filter(
    ({ state }) => state === "failed" || state === "degraded" || (lacksDevices && state !== "ok"),
  );
  return {
    title: "Sources that are not ok",
    columns: ["SOURCE", "STATE"],
    rows: shown.map(({ source, state, detail }) => ({ cells: [source, state], remarks: [detail] })),
  };
}

/** The verdict, followed by each thing that the reader should look at. */
export function summaryLines({ verdict, counts, problems, devices }: Verification): string[] {
  const word = { agree: "AGREE", differ: "DIFFER", unknown: "UNKNOWN" }[verdict];
  const tally = `${counts.agree} agree, ${counts.differ} differ, ${counts.not_comparable} not comparable`;
  const lines = [`${word}: of the readings of ${counted(devices.length, "device")}, ${tally}`, ...problems];
  for (const { device, tool, readings } of devices) {
    const groups = {
      differs: readings.filter(({ result }) => result === "differ"),
      [`only in ${tool}`]: readings.filter(({ result, onlyIn }) => result !== "differ" && onlyIn === "tool"),
      "only in accelens": readings.filter(({ onlyIn }) => onlyIn === "accelens"),
    };
    for (const [label, group] of Object.entries(groups)) {
      if (group.length > 0) lines.push(`  ${device}, ${label}: ${group.map(({ reading }) => reading).join(", ")}`);
    }
  }
  return lines.map(printable);
}

/** The verdict comes last, where a terminal leaves it in view. */
export function verificationText(verification: Verification): string {
  const tables = [...verification.devices.map(deviceTable), callTable(verification.calls), sourceTable(verification)];
  const lines = [
    `accelens ${verification.accelens}, ${new Date(verification.time).toISOString()}. UUIDs, serial numbers and PIDs are masked.`,
    ...tables
      .filter(({ rows }) => rows.length > 0)
      .flatMap((table) => ["", printable(table.title), ...tableAsText(table)]),
    "",
    ...summaryLines(verification),
  ];
  return `${lines.join("\n")}\n`;
}
