import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT } from "./support/processes.ts";

const PAGES = ["README.md", "CONTRIBUTING.md"].concat(
  readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
);

function proseOf(page: string) {
  return readFileSync(join(ROOT, page), "utf8").replace(/^```.*?^```/gms, "");
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string) {
  const headings = [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

describe.each(PAGES)("%s", (page) => {
  it("links only to files and headings that exist", () => {
    const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
    const broken = links.filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  it("names only source files that exist", () => {
    const paths = proseOf(page).matchAll(/`((?:agent|apps|cli|common|exporters|scripts|test|toolkit)\/[\w./-]+)`/g);
    // The manual's example vendor exists only in the test that builds it.
    const missing = [...paths].filter(([, path]) => !existsSync(join(ROOT, path)) && !path.includes("acme"));
    expect(missing.map(([, path]) => path)).toEqual([]);
  });
});
