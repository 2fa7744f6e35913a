import { FATAL_XIDS } from "../../agent/model/xids.ts";
import { RULES } from "../../agent/pipeline/findings/rules/index.ts";
import { USUAL_PRESENCE } from "../../agent/pipeline/findings/rules/rule.ts";
import { formatPercent } from "../../common/text/format.ts";
import { type Generator, markdownTable, withBlocks } from "../generated.ts";

const PAGE = "docs/findings.md";

export const generate: Generator = () => ({
  [PAGE]: withBlocks(PAGE, {
    rules: markdownTable(
      ["Kind", "Cause", "Severity"],
      RULES.map(({ kind, when, severity }) => [`\`${kind}\``, when, severity]),
    ),
    timing: markdownTable(
      ["Kind", "Hold", "Presence", "Clears after", "In a one-shot command"],
      RULES.map(({ kind, holdSeconds, presence = USUAL_PRESENCE, clearSeconds, atAGlance }) => [
        `\`${kind}\``,
        holdSeconds === 0 ? "none" : `${holdSeconds} s`,
        holdSeconds === 0 ? "" : formatPercent(presence),
        `${clearSeconds} s`,
        atAGlance || holdSeconds === 0 ? "yes" : "no",
      ]),
    ),
    xids: markdownTable(
      ["XID", "Meaning", "Ends early when the GPU comes back"],
      Object.entries(FATAL_XIDS).map(([xid, { meaning, endsWithReturn }]) => [
        xid,
        meaning,
        endsWithReturn ? "yes" : "no",
      ]),
    ),
  }),
});
