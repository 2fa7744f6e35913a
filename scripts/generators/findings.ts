import { XIDS, type Xid, type XidClass } from "../../agent/model/xids.ts";
import { RULES } from "../../agent/pipeline/findings/rules/index.ts";
import { USUAL_PRESENCE } from "../../agent/pipeline/findings/rules/rule.ts";
import { formatPercent } from "../../common/text/format.ts";
import { type Generator, markdownTable, withBlocks } from "../generated.ts";

const PAGE = "docs/findings.md";
const HEALTH_PAGE = "docs/health.md";

const CLASSES: Record<XidClass, string> = {
  reset_gpu: "Reset the GPU",
  reboot: "Reboot",
  service: "Service",
  application: "Application",
  watch: "Watch",
  ignore: "Ignore",
};

/** `1, 2, 3, 7` as `1–3, 7`. */
function ranges(codes: number[]): string {
  const starts = codes.filter((code) => !codes.includes(code - 1));
  const ends = codes.filter((code) => !codes.includes(code + 1));
  return starts.map((start, index) => (start === ends[index] ? start : `${start}–${ends[index]}`)).join(", ");
}

function xidTable(): string {
  const rows = Object.entries(CLASSES).map(([xidClass, title]) => {
    const codes = new Map<Xid["meaning"], number[]>();
    for (const [code, xid] of XIDS) {
      if (xid.class === xidClass) codes.set(xid.meaning, [...(codes.get(xid.meaning) ?? []), code]);
    }
    return [title, [...codes].map(([meaning, own]) => `**${ranges(own)}** ${meaning}`).join("; ")];
  });
  return markdownTable(["Class", "XIDs"], rows);
}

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
  }),
  [HEALTH_PAGE]: withBlocks(HEALTH_PAGE, { xids: xidTable() }),
});
