import { escapeMarkdown } from "../../../../common/text/escape.ts";
import { type Part, READING_GUIDE, SIMULATED } from "../report.ts";
import type { Table } from "../tables.ts";

function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${escapeMarkdown(item)}`).join("\n");
}

function table({ title, header, rows }: Table): string {
  const line = (cells: readonly string[]): string => `| ${cells.map(escapeMarkdown).join(" | ")} |`;
  return [`**${escapeMarkdown(title)}**`, "", line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join(
    "\n",
  );
}

export function renderMarkdown(parts: readonly Part[]): string {
  const titled = (title: string, items: readonly string[]): string[] =>
    items.length > 0 ? [`## ${title}`, bullets(items)] : [];
  const blocks = parts.flatMap((part) => [
    `# ${escapeMarkdown(part.title)}`,
    part.simulated ? `> **${SIMULATED}**` : "",
    bullets(part.facts.map(([name, value]) => `${name}: ${value}`)),
    ...titled("Advice", part.advice),
    ...titled("Read with care", part.cautions),
    ...part.sections.flatMap(({ name, question, answers, tables }) => [
      ...titled(`${name}: ${question}`, answers),
      ...tables.map(table),
    ]),
  ]);
  return `${[...blocks, READING_GUIDE].filter(Boolean).join("\n\n")}\n`;
}
