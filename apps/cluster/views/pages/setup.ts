import { ACCENT, MUTED } from "../../../../toolkit/terminal/style.ts";
import type { ClusterSource, Prerequisite } from "../../picture/types/index.ts";
import { age, status, words } from "../parts/fields.ts";
import type { Mark } from "../parts/marks.ts";
import { isInDoubt, sourceMark } from "../parts/source-status.ts";
import { TablePage } from "../parts/table.ts";

function prerequisiteMark({ state, required }: Prerequisite): Mark {
  if (state === "missing") return [required ? "bad" : "warning", state];
  return [state === "present" ? "good" : "unknown", state];
}

export const setupPage = new TablePage<Prerequisite>({
  view: "setup",
  summary: "What llm-d needs, each present, missing or unknown, with its fix",
  sources: ["api"],
  rowsFrom: ["api"],
  noun: "check",
  empty: "Nothing has been checked yet",
  rows: ({ picture }) => picture.setup,
  firstSort: "STATE",
  fields: [
    words("CHECK", 26, ({ title }) => title),
    status("STATE", 9, prerequisiteMark),
    words("NEED", 8, ({ required }) => (required ? "required" : "optional"), { optional: 1, style: () => MUTED }),
    words("DETAIL", 30, ({ detail }) => detail),
    words("FIX", 40, ({ fix }) => fix, { optional: 2, grows: 100, style: () => ACCENT }),
  ],
  subject: ({ title, fix }) => ({ title, fix, related: () => [] }),
  facts: ({ detail, fix }) => [
    ["detail", detail],
    ["fix", fix, ACCENT],
  ],
  printsFacts: ({ state }) => state !== "present",
});

export const sourcesPage = new TablePage<ClusterSource & { id: string }>({
  view: "sources",
  summary: "The state and age of each data source",
  sources: [],
  rowsFrom: [],
  noun: "source",
  empty: "No sources",
  rows: ({ picture }) => picture.sources.map((source) => ({ ...source, id: source.name })),
  firstSort: "STATE",
  fields: [
    words("SOURCE", 20, ({ name }) => name),
    status("STATE", 11, sourceMark),
    age("AGE", ({ lastSuccess }) => lastSuccess),
    words("DETAIL", 30, ({ detail }) => detail, { grows: 120 }),
  ],
  subject: ({ name, fix }) => ({ title: name, fix, related: () => [] }),
  facts: ({ name, detail, fix }, { picture }) => [
    ["detail", detail],
    ["fix", fix, ACCENT],
    ["gives", name === picture.figuresFrom ? "every measured figure" : undefined],
    ["cluster", `context ${picture.context.name} at ${picture.context.server}`, MUTED],
  ],
  printsFacts: isInDoubt,
});
