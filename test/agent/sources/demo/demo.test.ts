import { describe, expect, it } from "vitest";
import { type Facts, noFacts } from "../../../../agent/model/source.ts";
import { createPipeline } from "../../../../agent/pipeline/index.ts";
import { demo } from "../../../../agent/source-groups.ts";
import { aContext, fakeClock } from "../../../support/builders.ts";
import { parseMetrics } from "../../../support/metrics.ts";

const ALL = "nvidia,rebellions,furiosa";

async function demoOf(count: number, vendors = "nvidia", clock = fakeClock()) {
  const [source] = await demo.create(aContext({ demo: `${count}`, "demo-vendors": vendors }, clock));
  return async (advanceMs = 0) => {
    clock.advance(advanceMs);
    return (await source.sample(noFacts())).facts as Facts;
  };
}

function numbersIn(value, path = ""): [string, number][] {
  if (typeof value === "number") return [[path, value]];
  if (typeof value !== "object" || value === null || Buffer.isBuffer(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => numbersIn(inner, `${path}.${key}`));
}

describe("the demo", () => {
  it("has no source unless it is asked for", async () => {
    expect(await demo.create(aContext())).toEqual([]);
  });

  it.each(["nvidia", "furiosa", "rebellions", "rebellions,furiosa", "furiosa,nvidia", ALL])(
    "shows exactly N devices of %s, with names of their own",
    async (vendors) => {
      for (const count of [3, 4, 8, 13, 64]) {
        const facts = await (await demoOf(count, vendors))();
        const devices = facts.devices.map((sample) => sample.device);
        expect(new Set(devices.map((device) => device.uuid)).size).toBe(count);
        expect(new Set(devices.map((device) => device.vendor))).toEqual(new Set(vendors.split(",")));
        for (const device of devices) expect(`${device.model} ${device.uuid}`).toMatch(/^Demo .*-demo-/);
        expect(new Set(facts.pods.map((pod) => pod.name)).size).toBe(facts.pods.length);
        expect(new Set(facts.processes.map((process) => process.pid)).size).toBe(facts.processes.length);
        expect(new Set(facts.endpoints.map((sample) => sample.endpoint.endpoint)).size).toBe(facts.endpoints.length);
      }
    },
  );

  it("adds devices when there are more vendors than N, and shows none for 0", async () => {
    expect((await (await demoOf(2, ALL))()).devices).toHaveLength(3);
    expect((await (await demoOf(0, ALL))()).devices).toEqual([]);
  });

  it("depends on the clock alone", async () => {
    const [often, once] = [await demoOf(8, ALL), await demoOf(8, ALL)];
    for (let second = 0; second < 9; second++) await often(1000);
    expect(await often(1000)).toEqual(await once(10_000));
  });

  it("stays physically possible, and no counter goes down", async () => {
    const next = await demoOf(8, ALL);
    const last = new Map<string, number>();
    const impossible: string[] = [];
    for (let step = 0; step < 90; step++) {
      const facts = await next(700);
      for (const [path, value] of numbersIn(facts)) {
        const ratio = /lanes|utilization|\.cores|Occupancy|EngineActive|kvUsage|fanRatio/i.test(path);
        const counter = /counters|latency\.|kvTransfers/.test(path);
        const least = counter ? (last.get(path) ?? 0) : 0;
        if (!(value >= least && value <= (ratio ? 1 : Number.MAX_SAFE_INTEGER))) impossible.push(`${path} ${value}`);
        last.set(path, value);
      }
      for (const { device } of facts.devices) {
        const held = device.processes!.reduce((sum, process) => sum + (process.memoryBytes ?? 0), 0);
        expect(held).toBeLessThanOrEqual(device.memoryUsedBytes!);
        expect(device.memoryUsedBytes! + (device.memoryReservedBytes ?? 0)).toBeLessThan(device.memoryTotalBytes!);
        expect(device.powerWatts ?? 0).toBeLessThanOrEqual(device.powerLimitWatts ?? 350);
        expect(device.lanes?.tensor ?? 0).toBeLessThanOrEqual(device.lanes?.sm ?? 0);
      }
    }
    expect(impossible).toEqual([]);
  });

  it.each([
    [2, "nvidia", ["kv_pressure", "memory_bandwidth_bound"]],
    [8, ALL, ["allocated_idle", "decoder_bound", "kv_pressure", "memory_bandwidth_bound", "xid_application"]],
  ])(
    "with %d devices of %s ties each engine to its devices, and raises its findings",
    async (count, vendors, kinds) => {
      const clock = fakeClock();
      const next = await demoOf(count, vendors, clock);
      const pipeline = createPipeline({ intervalMs: 2000, demo: true, clock });
      let snapshot;
      for (let round = 0; round < 160; round++) snapshot = pipeline({ ...noFacts(), ...(await next(2000)) }, []);
      expect(snapshot.findings.map((finding) => finding.kind).sort()).toEqual(kinds);
      expect(snapshot.engines.filter((engine) => engine.devices.length === 0)).toEqual([]);
      expect(snapshot.workloads.filter((workload) => workload.kind !== "pod")).toEqual([]);
    },
  );

  it("has an engine that is down and one that queues when it is sick", async () => {
    const clock = fakeClock();
    const [source] = await demo.create(aContext({ demo: "2", "demo-sick": "true" }, clock));
    const pipeline = createPipeline({ intervalMs: 5000, demo: true, clock });
    let snapshot;
    for (let round = 0; round < 9; round++) {
      snapshot = pipeline({ ...noFacts(), ...(await source.sample(noFacts())).facts }, []);
      clock.advance(5000);
    }
    const kinds = snapshot.findings.map((finding) => finding.kind);
    expect(kinds).toEqual(expect.arrayContaining(["engine_down", "engine_queueing"]));
  });

  it("gives a card with several dies one power reading", async () => {
    const { devices } = await (await demoOf(8, ALL))();
    const dies = devices.map((sample) => sample.device).filter((device) => device.card === "demo-card-0");
    expect(dies.map((die) => die.powerWatts !== undefined)).toEqual([true, false]);
  });

  it("gives each endpoint a body that agrees with its reading", async () => {
    const { endpoints } = await (await demoOf(2))();
    const [trainer, server, manager] = endpoints.map((sample) => ({ ...sample, text: parseMetrics(`${sample.body}`) }));
    expect(trainer.text.value("train_loss")).toBe(trainer.endpoint.series![2].value);
    expect(server.text.value("vllm:generation_tokens_total")).toBe(server.engines[0].counters.generatedTokens);
    expect(server.text.value("vllm:time_to_first_token_seconds_count")).toBe(server.engines[0].latency!.ttft!.count);
    expect(manager.text.value("kvbm_offload_blocks_d2h")).toBe(manager.engines[0].kvTransfers![0].blocks);
    expect([trainer, server, manager].flatMap(({ text }) => text.duplicates())).toEqual([]);
  });
});
