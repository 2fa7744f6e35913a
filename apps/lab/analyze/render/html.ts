import { escapeHtml } from "../../../../common/text/escape.ts";
import { colourOf, renderPlot } from "./plot.ts";
import { type Part, READING_GUIDE, type Section, SIMULATED } from "../report.ts";
import { STYLE } from "./style.ts";
import type { Table } from "../tables.ts";

/** The page holds what servers said, so it may run nothing and fetch nothing. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/** A sentence that starts with a target's name gets that target's colour. */
function sentences(items: readonly string[], targets: readonly string[]): string {
  const item = (text: string): string => {
    const target = targets.find((name) => text.startsWith(name) && /^[ :]/.test(text.slice(name.length)));
    if (target === undefined) return escapeHtml(text);
    return `<i class="${colourOf(target, targets)}"></i><b>${escapeHtml(target)}</b>${escapeHtml(text.slice(target.length))}`;
  };
  return `<ul>${items.map((text) => `<li>${item(text)}</li>`).join("\n")}</ul>`;
}

function table({ title, header, rows }: Table): string {
  const line = (tag: string, cells: readonly string[]): string =>
    `<tr>${cells.map((cell) => `<${tag}>${escapeHtml(cell)}</${tag}>`).join("")}</tr>`;
  return `<h3>${escapeHtml(title)}</h3><div class="scroll"><table>${line("th", header)}\n${rows.map((row) => line("td", row)).join("\n")}</table></div>`;
}

function section({ name, question, answers, plots, tables }: Section, id: string, { targets, sections }: Part): string {
  return `<section id="${id}"><h2>${escapeHtml(question)} <small>${escapeHtml(name)}</small></h2>
${sentences(answers, targets)}
<div class="plots">${plots.map((plot) => renderPlot(plot, targets)).join("\n")}</div>
<details${sections.length === 1 ? " open" : ""}><summary>Tables</summary>${tables.map(table).join("\n")}</details></section>`;
}

function article(part: Part, index: number): string {
  const idOf = ({ name }: Section): string => `${name}-${index + 1}`;
  const box = (style: string, title: string, items: readonly string[]): string =>
    items.length === 0 ? "" : `<section class="${style}"><h2>${title}</h2>${sentences(items, part.targets)}</section>`;
  const facts = part.facts.map(([name, value]) => `<dt>${escapeHtml(name)}</dt><dd>${escapeHtml(value)}</dd>`);
  const contents = part.sections.map((one) => `<a href="#${idOf(one)}">${escapeHtml(one.name)}</a>`);
  return `<article><h1>${escapeHtml(part.title)}</h1>
${part.simulated ? `<p class="simulated">${SIMULATED}</p>` : ""}
<dl>${facts.join("")}</dl>
${contents.length > 1 ? `<nav>${contents.join(" ")}</nav>` : ""}
${box("advice", "Advice", part.advice)}
${box("care", "Read with care", part.cautions)}
${part.sections.map((one) => section(one, idOf(one), part)).join("\n")}</article>`;
}

/** One file that needs no script, font or network. */
export function renderHtml(parts: readonly Part[]): string {
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${escapeHtml(parts[0]?.title ?? "")}</title>
<style>${STYLE}</style></head>
<body>${parts.map(article).join("\n")}
<footer>${READING_GUIDE}</footer></body></html>
`;
}
