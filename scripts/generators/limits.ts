import { readdirSync, readFileSync } from "node:fs";
import { type Generator, withBlocks } from "../generated.ts";

const DOCS = new URL("../../docs/", import.meta.url);
/** A table that has "limit" or "past it" in its header. */
const LIMIT_TABLE = /^\|.*\b(?:limit|past it)\b.*\n\|[-| ]+\|\n(?:\|.*\n)+/gim;

/** Each limit is written once, on its topic's page, and gathered here. */
export const generate: Generator = () => {
  const sections = readdirSync(DOCS)
    .filter((page) => page.endsWith(".md") && page !== "limits.md" && page !== "performance.md")
    .sort()
    .flatMap((page) => {
      const text = readFileSync(new URL(page, DOCS), "utf8");
      const tables = text.match(LIMIT_TABLE);
      return tables ? [`## [${/^# (.*)/.exec(text)?.[1]}](${page})\n\n${tables.join("\n")}`] : [];
    });
  return { "docs/limits.md": withBlocks("docs/limits.md", { topics: sections.join("\n") }) };
};
