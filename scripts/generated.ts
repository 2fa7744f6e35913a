import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Texts by path from the project's root. Each file under `generators/` exports `generate` with this type. */
export type Generator = () => Record<string, string> | Promise<Record<string, string>>;

function fromRoot(file: string): string {
  return fileURLToPath(new URL(`../${file}`, import.meta.url));
}

/** A written page, with what stands between `<!-- generated: NAME -->` and `<!-- end -->` replaced. */
export function withBlocks(file: string, blocks: Record<string, string>): string {
  let page = existsSync(fromRoot(file)) ? readFileSync(fromRoot(file), "utf8") : "";
  for (const [name, text] of Object.entries(blocks)) {
    const block = new RegExp(`(<!-- generated: ${name} -->\\n)[^]*?(<!-- end -->)`);
    if (!block.test(page)) throw new Error(`${file} has no block named ${name}`);
    page = page.replace(block, (_whole, start: string, end: string) => `${start}${text.trimEnd()}\n${end}`);
  }
  return page;
}

export function markdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");
}

/** Every generated file by absolute path, as it should be. */
export async function generatedFiles(): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const name of readdirSync(fromRoot("scripts/generators"))) {
    const { generate }: { generate: Generator } = await import(fromRoot(`scripts/generators/${name}`));
    for (const [file, text] of Object.entries(await generate())) files.set(fromRoot(file), text);
  }
  return files;
}
