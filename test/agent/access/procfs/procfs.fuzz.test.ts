import fc from "fast-check";
import { expect, it } from "vitest";
import { parseCgroup } from "../../../../agent/access/procfs/cgroup.ts";
import { parseStat } from "../../../../agent/access/procfs/stat.ts";
import { containerId, podUid, statLine } from "../../../support/proc-tree.ts";

const pieces = ["/", ":", "\n", " ", "(", ")", "-", "0", "1e999", "pod", ".scope", ".slice", "slurm", "job_"];
const noise = fc
  .array(fc.oneof(fc.constantFrom(...pieces, podUid(1), containerId(1)), fc.string({ unit: "binary" })), {
    maxLength: 80,
  })
  .map((parts) => parts.join(""));

it("finds parent and start time behind any name", () => {
  fc.assert(
    fc.property(noise, fc.nat(), fc.nat(), (name, parent, startTime) => {
      expect(parseStat(statLine(9, { name, parent, startTime }))).toMatchObject({ name, parent, startTime });
    }),
  );
});

it("gives whole numbers or nothing for a damaged stat line", () => {
  const line = statLine(9, {});
  fc.assert(
    fc.property(noise, fc.nat(line.length), (text, cut) => {
      const stat = parseStat(line.slice(0, cut) + text + line.slice(cut));
      if (stat) expect([stat.parent, stat.startTime].every(Number.isSafeInteger)).toBe(true);
    }),
  );
});

it("takes only well-formed ids from any cgroup text", () => {
  fc.assert(
    fc.property(noise, (text) => {
      for (const value of Object.values(parseCgroup(text))) expect(value).toMatch(/^[\w-]{1,64}$/);
    }),
  );
});
