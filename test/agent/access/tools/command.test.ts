import { describe, expect, it } from "vitest";
import { aCard, fakeFuriosa } from "../../../simulators/npu/furiosa.ts";
import { aDie, aMaxCard, fakeRebellions } from "../../../simulators/npu/rebellions.ts";
import { run, serve } from "../../../support/command.ts";
import { descendantsOf, eventually, isRunning } from "../../../support/processes.ts";

const SECRET = "hunter2";

async function mixedNode() {
  const rbln = fakeRebellions([...aMaxCard(0, 200), aDie(9, { watts: 30 })]);
  const npu = fakeFuriosa([
    aCard(0, { watts: 150, processes: [{ pid: 70, command: `serve --key ${SECRET}`, cores: [0, 7] }] }),
  ]);
  const agent = await serve([...rbln.flags, ...npu.flags, "--interval", "500ms"]);
  /** The metrics, once the two sources are in these states. */
  const when = (...states: string[]) =>
    eventually(async () => {
      const metrics = await agent.metrics();
      expect(["rebellions", "furiosa"].map(metrics.state)).toEqual(states);
      return metrics;
    });
  return { rbln, npu, agent, when };
}

describe.concurrent("NPUs through the real command", () => {
  it("has true sums, whose counters go on when devices are listed in another order", async () => {
    const { rbln, agent, when } = await mixedNode();
    const metrics = await when("ok", "ok");
    expect(metrics.all("accel_power_watts").map((one) => [one.labels.device, one.value])).toEqual([
      ["rbln0", 200],
      ["rbln9", 30],
      ["npu0", 150],
    ]);
    expect(metrics.value("accel_core_active_ratio", { device: "npu0", core: "7" })).toBe(0.4);
    expect(metrics.duplicates()).toEqual([]);

    const joules = async () => (await agent.metrics()).value("accel_energy_joules_total", { uuid: aDie(0).uuid })!;
    await eventually(async () => expect(await joules()).toBeGreaterThan(200));
    const before = await joules();
    rbln.set([aDie(9, { watts: 31 }), ...aMaxCard(0, 200).toReversed()]);
    await eventually(async () =>
      expect((await agent.metrics()).value("accel_power_watts", { device: "rbln9" })).toBe(31),
    );
    expect(await joules()).toBeGreaterThanOrEqual(before);
    const seen = (await agent.get("/metrics")) + (await agent.get("/api/v1/snapshot")) + (await agent.stop()).stderr;
    expect(seen).not.toContain(SECRET);
  });

  it("loses only one vendor to a hung tool, whose processes are ended, and gets it back", async () => {
    const { rbln, agent, when } = await mixedNode();
    await when("ok", "ok");
    rbln.fault("hang");
    await eventually(async () => {
      const { sources } = await agent.snapshot();
      expect(sources.find((one) => one.source === "rebellions")!.detail).toContain("no answer within 5 s");
    });
    await eventually(() => expect(isRunning(rbln.children()[0])).toBe(false));
    const metrics = await when("failed", "ok");
    expect(metrics.all("accel_power_watts").map((one) => one.labels.vendor)).toEqual(["furiosa"]);
    expect(metrics.all("accel_device_up", { vendor: "rebellions" }).map((one) => one.value)).toEqual([0, 0, 0, 0, 0]);
    rbln.fault();
    expect((await when("ok", "ok")).all("accel_power_watts")).toHaveLength(3);
    await agent.stop();
  });

  it("logs an unknown unit once", async () => {
    const rbln = fakeRebellions([0, 1].map((index) => aDie(index, { json: { temperature: "104F" } })));
    const agent = await serve([...rbln.flags, "--interval", "200ms"]);
    await eventually(() => expect(rbln.calls().length).toBeGreaterThan(4));
    expect((await agent.metrics()).all("accel_temperature_celsius")).toEqual([]);
    expect((await agent.stop()).stderr.match(/temperature in the unknown unit/g)).toHaveLength(1);
  });

  it.each(["SIGTERM", "SIGKILL"] as const)("leaves no hung tool behind after %s", async (signal) => {
    const { npu, agent } = await mixedNode();
    npu.fault("hang");
    await eventually(() => expect(npu.children()).not.toEqual([]));
    const started = descendantsOf(agent.pid);
    expect((await agent.stop(signal)).code).toBe(signal === "SIGTERM" ? 0 : null);
    await eventually(() => expect([...started, ...npu.children()].filter(isRunning)).toEqual([]));
  });

  it("has `doctor` give the tool's own words", async () => {
    const npu = fakeFuriosa();
    npu.fault("exit");
    const { stdout } = await run(["doctor", ...npu.flags]);
    expect(stdout).toContain("`furiosa-smi info --format json` exited with status 1: failed to open the device");
  });
});
