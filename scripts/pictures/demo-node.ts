import type { Snapshot } from "../../agent/model/snapshot.ts";
import { noFacts } from "../../agent/model/source.ts";
import { createPipeline } from "../../agent/pipeline/index.ts";
import { demoSource, loadDemos } from "../../agent/sources/demo/source.ts";
import { VENDORS } from "../../agent/vendors/index.ts";
import type { Node } from "../../apps/top/data/node.ts";
import type { Feed } from "../../apps/top/feeds/feed.ts";

export const INTERVAL_MS = 500;
const START = Date.UTC(2026, 0, 1, 12);
const DEMOS = await loadDemos(VENDORS);

/** The demo's snapshots, one interval apart, on a clock that does not wait. */
export function demoSnapshots(devices: number, vendors: readonly string[] = ["nvidia"]): () => Snapshot {
  let now = 0;
  const clock = { now: () => now, wall: () => START + now };
  const chosen = DEMOS.filter((demo) => vendors.includes(demo.vendor));
  const source = demoSource(devices, chosen, clock);
  const pipeline = createPipeline({ intervalMs: INTERVAL_MS, demo: true, clock, slo: { ttft: 0.5, tpot: 0.05 } });
  return () => {
    now += INTERVAL_MS;
    const result = source.sample(noFacts());
    if (result instanceof Promise) throw new Error("the demo source is expected to answer at once");
    return pipeline({ ...noFacts(), ...result.facts }, [
      { source: "demo", state: result.state, detail: result.detail },
    ]);
  };
}

/** A feed whose nodes the caller fills. */
export function feedOf(...nodes: Node[]): Feed {
  const nothing = async (): Promise<void> => {};
  return { nodes, start: nothing, settle: nothing, stop: nothing };
}
