import { describe, expect, it } from "vitest";
import { LIBFAKETIME } from "../drill/agent.ts";
import { inNamespace, lacksNamespaces } from "../support/namespace.ts";
import { lacks } from "../support/tools.ts";

const moduleOf = (name: string) => new URL(`../drill/${name}.ts`, import.meta.url);

/**
 * Its 30 s have a hung, a lost and a crashing GPU, a killed child, floods from a tool and an engine, a kubelet restart,
 * clock jumps both ways, a full stderr, no free descriptor and 500 scrapers.
 */
const SEED = 1372;

const cannotRun = lacks("prometheus", "prlimit") || lacksNamespaces() || (!LIBFAKETIME && !process.env.CI);

describe.skipIf(cannotRun).concurrent("the fault drill", () => {
  it("finds no violation in a short run", { timeout: 400_000 }, async () => {
    const result = await inNamespace(moduleOf("run"), "runDrill", { seed: SEED, lengthMs: 30_000, lenient: true });
    expect(result.violations).toEqual([]);
    expect(result.faults.length).toBeGreaterThan(15);
    expect(result.checked.healthy).toBeGreaterThan(100);
    expect(result.scrapes.crowd).toBeGreaterThan(0);
    expect(result.scrapes.clockSkewSeconds).toBeGreaterThan(50);
  });

  it("sees a failed scrape and a duplicate series", async () => {
    const found = await inNamespace(moduleOf("sabotage"), "violationsOf", [
      { status: 200, body: 'watts{gpu="0"} 1\nwatts{gpu="1"} 1\n' },
      { status: 200, body: 'watts{gpu="0"} 1\nwatts{gpu="0"} 1\n' },
      { status: 200, body: 'watts{gpu="0"} 1\nwatts{gpu="0",pod=""} 2\n' },
      { status: 500, body: "" },
    ]);
    const expected = [[], ["duplicate series"], ["duplicate series"], ["failed scrape"]];
    expect(found).toEqual(expected.map((invariants) => ({ prometheus: invariants, crowd: invariants })));
  });

  it("sees a process that is left", async () => {
    expect(await inNamespace(moduleOf("sabotage"), "leaveProcesses")).toEqual([
      ["the agent itself"],
      [],
      [expect.stringContaining("sleep 601")],
    ]);
  });
});
