import { PAGES } from "../../apps/cluster/views/pages/index.ts";
import { SECTION_NAMES, viewsOf } from "../../apps/cluster/views/parts/names.ts";
import { type Generator, markdownTable, withBlocks } from "../generated.ts";

export const generate: Generator = () => {
  const rows = SECTION_NAMES.flatMap((section, index) =>
    viewsOf(section).map((view) => {
      const { summary, columns } = PAGES[view];
      return [`${index + 1} ${section}`, `\`${view}\``, summary, columns.join(", ").toLowerCase()];
    }),
  );
  const views = markdownTable(["Section", "View", "Shows", "Columns"], rows);
  return { "docs/cluster.md": withBlocks("docs/cluster.md", { views }) };
};
