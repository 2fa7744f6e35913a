import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { demoFeed } from "../../../../apps/cluster/demo/index.ts";
import { fakeClock } from "../../../support/builders.ts";

describe("the demo cluster", () => {
  it("is labelled, and has every vendor, role and kind of pool and workload", () => {
    const { context, vendors, workloads, pools, airm, events } = demoFeed().picture;
    expect(context.demo).toBe(true);
    expect(vendors.map(({ vendor }) => vendor).sort()).toEqual(["furiosa", "nvidia", "rebellions"]);
    expect(new Set(workloads.map(({ role }) => role))).toEqual(
      new Set(["model", "prefill", "decode", "epp", "gateway"]),
    );
    expect(new Set(workloads.map(({ kind }) => kind))).toEqual(new Set(["Deployment", "LeaderWorkerSet"]));
    expect(new Set(pools.map(({ version }) => version))).toEqual(new Set(["v1", "v1alpha2"]));
    expect(airm?.profiles.every(({ device }) => device)).toBe(true);
    expect(events.some(({ warning }) => warning)).toBe(true);
  });

  it("moves with time, keeps its four faults, and has no finding at any time without them", () => {
    const clock = fakeClock();
    const [faulty, healthy] = [demoFeed({}, clock), demoFeed({ faults: false }, clock)];
    const rates = new Set();
    for (let step = 0; step < 20; step++) {
      rates.add(faulty.picture.totals.tokensPerSecond);
      const kinds = faulty.picture.findings.map(({ kind }) => kind);
      expect(kinds).toEqual(expect.arrayContaining(["route_bypass", "model_slowed", "node_drain", "pod_not_ready"]));
      expect(healthy.picture.findings).toEqual([]);
      clock.advance(7000);
      faulty.step();
      healthy.step();
    }
    expect(rates.size).toBe(20);
  });

  it.each([1, 11, 200])("has the size that is asked for, at %i nodes", (nodes) => {
    const { picture } = demoFeed({ nodes, pods: 10 * nodes, faults: false });
    expect([picture.nodes.length, picture.devices.length, picture.pods.length]).toEqual([nodes, 8 * nodes, 10 * nodes]);
    expect(picture.findings).toEqual([]);
  });

  it("gives the YAML of its objects, and the agent of a node", async () => {
    const feed = demoFeed();
    for (const { id, kind, name } of [...feed.picture.pools, feed.picture.nodes[0], feed.picture.pods[0]]) {
      expect(parse(await feed.yamlOf(id))).toMatchObject({ kind, metadata: { name } });
    }
    const agent = feed.agentOf("demo-rngd-1");
    const snapshot = await agent.snapshot().finally(() => agent.close());
    expect(snapshot).toMatchObject({ agent: { demo: true }, host: { hostname: "demo-rngd-1" } });
    expect(new Set(snapshot.devices.map(({ vendor }) => vendor))).toEqual(new Set(["furiosa"]));
  });
});
