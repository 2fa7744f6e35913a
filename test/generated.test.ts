import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { generatedFiles } from "../scripts/generated.ts";
import { ROOT } from "./support/processes.ts";

it("has every generated file up to date; else run `npm run generate`", async () => {
  const files = await generatedFiles();
  expect([...files.keys()]).toContain(join(ROOT, "docs/metrics.md"));
  for (const [file, text] of files) expect(readFileSync(file, "utf8"), file).toBe(text);
});

it("has no dead link between its pages", () => {
  const pages = [".", "docs"].flatMap((folder) =>
    readdirSync(join(ROOT, folder)).flatMap((name) => (name.endsWith(".md") ? [join(ROOT, folder, name)] : [])),
  );
  const links = pages.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!https?:|#)([^)#\s]+)/g)].map(([, target]) =>
      join(dirname(page), target),
    ),
  );
  expect(links.length).toBeGreaterThan(20);
  expect(links.filter((target) => !existsSync(target))).toEqual([]);
});
