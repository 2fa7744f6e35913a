import {
  accessSync,
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { UsageError } from "../../../common/settings/setting.ts";
import { spreadsheetText } from "../../../common/text/escape.ts";
import type { Manifest, Turn } from "./manifest.ts";
import { COLUMNS, MANIFEST_FILE, REPORT_FILE, type RequestRow, rounded } from "./rows.ts";

const DEFAULT_PARENT = "probe-results";
const FIELDS = Object.keys(COLUMNS) as (keyof RequestRow)[];

export interface ResultsWriter {
  folder: string;
  /** On disk when this returns. */
  addRow(row: Omit<RequestRow, "id">): RequestRow;
  addTurns(turns: readonly Turn[]): void;
  addNote(text: string): void;
  finish(state: Manifest["state"]): void;
}

/** Refuses, before any load is sent, a folder that cannot take the results. */
export function checkFolder(out: string | undefined, experiments: readonly string[]): void {
  const ownFiles = [MANIFEST_FILE, REPORT_FILE, ...experiments.map((name) => `${name}.csv`)];
  const folder = out ?? DEFAULT_PARENT;
  const taken = out === undefined ? undefined : ownFiles.find((file) => existsSync(join(out, file)));
  if (taken)
    throw new UsageError(`--out ${out} holds an earlier run (${taken}), which is never overwritten; name a new folder`);
  let nearest = resolve(folder);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is not a folder`);
    accessSync(nearest, constants.W_OK);
  } catch (error) {
    throw new UsageError(`--out: cannot write results to ${folder}: ${messageOf(error)}`);
  }
}

/** A folder under `probe-results/` that no other run has. */
export function newFolder(startedAt: string, label: string): string {
  mkdirSync(DEFAULT_PARENT, { recursive: true });
  const stem = join(DEFAULT_PARENT, `${startedAt.slice(0, 19).replaceAll(":", "").replace("T", "-")}-${label}`);
  for (let copy = 1; ; copy++) {
    const folder = copy === 1 ? stem : `${stem}-${copy}`;
    try {
      mkdirSync(folder);
      return folder;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}

export function csvLine(row: RequestRow): string {
  const cells = FIELDS.map((field) => row[field]).map((cell) =>
    typeof cell === "string" ? spreadsheetText(cell) : cell,
  );
  // Quoted, a semicolon does not split the cell in a spreadsheet that takes it for a separator.
  return stringify([cells], { quoted_match: ";" });
}

/** `current` gives the parts of the manifest that are known better as the run goes on. */
export function openResults(
  folder: string,
  manifest: Manifest,
  current: () => Pick<Manifest, "hardware" | "durationSeconds">,
): ResultsWriter {
  const files = new Map<string, number>();
  const path = join(folder, MANIFEST_FILE);
  let count = 0;

  function writing(action: () => void): void {
    try {
      action();
    } catch (error) {
      throw new Error(`cannot write results to ${folder}: ${messageOf(error)}`);
    }
  }
  const text = (): string => {
    const { hardware, durationSeconds } = current();
    const tidy = (_key: string, value: unknown): unknown => (typeof value === "number" ? rounded(value, 4) : value);
    return `${JSON.stringify({ ...manifest, hardware, durationSeconds }, tidy, 1)}\n`;
  };
  const save = (): void =>
    writing(() => {
      writeFileSync(`${path}.new`, text());
      renameSync(`${path}.new`, path);
    });
  function fileOf(experiment: string): number {
    const known = files.get(experiment);
    if (known !== undefined) return known;
    const file = openSync(join(folder, `${experiment}.csv`), "ax");
    files.set(experiment, file);
    appendFileSync(file, stringify([Object.values(COLUMNS)]));
    return file;
  }

  // Of two runs that start on one folder at once, the second fails here.
  writing(() => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(path, text(), { flag: "wx" });
  });
  return {
    folder,
    addRow(fields) {
      count++;
      const row = { id: count, ...fields };
      writing(() => appendFileSync(fileOf(row.experiment), csvLine(row)));
      manifest.rows[row.experiment] = (manifest.rows[row.experiment] ?? 0) + 1;
      return row;
    },
    addTurns(turns) {
      manifest.turns.push(...turns);
      save();
    },
    addNote(note) {
      manifest.notes.push(note);
    },
    finish(state) {
      for (const file of files.values()) closeSync(file);
      manifest.state = state;
      save();
    },
  };
}
