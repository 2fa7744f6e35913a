import { describe, expect, it } from "vitest";
import { countersFile } from "../../../../exporters/compat/scrape.ts";
import { DCGM_FAULTS, DCGM_MODELS, type DcgmEngine, HEALTHY, simulateDcgm } from "../../../../simulators/dcgm/index.ts";
import { MODELS, type Model, simulateNvml } from "../../../../simulators/nvml/index.ts";
import { run, serve } from "../../../../support/command.ts";
import { descendantsOf, eventually, isRunning } from "../../../../support/processes.ts";

const TENSOR = { device: "gpu0", lane: "tensor" };

function busyT4(engine: DcgmEngine = {}) {
  const nvml = simulateNvml([{ ...MODELS.t4, utilizationPercent: 88, powerWatts: 64 }]);
  const dcgm = simulateDcgm([{ ...DCGM_MODELS.t4, values: { tensor: 0.42 } }], engine);
  return { dcgm, args: [...nvml.args, ...dcgm.args] };
}

function expectT4(metrics, state: string, tensor?: number) {
  expect(metrics.state("dcgm")).toBe(state);
  expect(metrics.value("accel_lane_active_ratio", TENSOR)).toBe(tensor);
  expect(metrics.all("accel_device_info")[0].labels.lane_source).toBe(tensor ? "dcgm" : "none");
  const fromNvml = ["device_up", "utilization_ratio", "power_watts"].map((name) => metrics.value(`accel_${name}`));
  expect([metrics.state("nvml"), ...fromNvml]).toEqual(["ok", 1, 0.88, 64]);
}

describe.concurrent("the command on a T4", () => {
  it("has the tensor lane from DCGM, loses only that while DCGM hangs, and cleans up", async () => {
    const { dcgm, args } = busyT4();
    const agent = await serve(args);
    await eventually(async () => expectT4(await agent.metrics(), "ok", 0.42));
    const dcgmCalls = async () => (await agent.metrics()).value("accel_agent_driver_calls_total", { source: "dcgm" });
    const callsOfFirstProcess = await dcgmCalls();
    dcgm.setEngine(DCGM_FAULTS.hang);
    await eventually(async () => expectT4(await agent.metrics(), "failed"));
    dcgm.setEngine(HEALTHY);
    await eventually(async () => expectT4(await agent.metrics(), "ok", 0.42));
    // The second process starts an engine, makes two groups, watches and reads, and the count goes on from the first.
    expect(await dcgmCalls()).toBeGreaterThanOrEqual(callsOfFirstProcess + 5);

    const children = descendantsOf(agent.pid);
    expect((await agent.stop()).code).toBe(0);
    expect(dcgm.journal().slice(-5)).toEqual(["-watch", "-fields", "-group", "stop", "shutdown"]);
    await eventually(() => expect(children.filter(isRunning)).toEqual([]));
  });

  it("has everything but that lane with --no-dcgm", async () => {
    const { dcgm, args } = busyT4();
    const agent = await serve([...args, "--no-dcgm"]);
    await eventually(async () => expectT4(await agent.metrics(), "disabled"));
    await agent.stop();
    expect(dcgm.journal()).toEqual([]);
  });

  it("finds version 3 by itself, and a snapshot waits for its lanes", async () => {
    const nvml = simulateNvml(["a100Mig"], { delayMs: 3500, faultIn: "nvmlInit_v2" });
    const instances = { 3: {}, 4: { tensor: 0.7 }, 5: {}, 6: {} };
    const dcgm = simulateDcgm([{ ...DCGM_MODELS.a100, instances }], { major: 3 });
    // A one-shot command gives up on late lanes, which an overloaded machine can cause.
    await eventually(async () => {
      const { stdout } = await run(["snapshot", "--json", ...nvml.args], { env: { LD_LIBRARY_PATH: dcgm.folder } });
      expect(JSON.parse(stdout).devices[0].partitions.map(({ lanes }) => lanes?.tensor)).toEqual([0, 0.7, 0, 0]);
    });
  });
});

describe.concurrent("doctor", () => {
  it.for<[Model, DcgmEngine, RegExp]>([
    ["t4", { noPermission: true }, /dcgm\s+failed\s+gpu0: DCGM has no permission/],
    ["t4", { profilerInUse: true }, /dcgm\s+degraded\s+gpu0: the profiling counters are in use/],
    ["geforce", {}, /dcgm\s+absent\s+gpu0: DCGM has no profiling counters for GeForce/],
    ["h100", {}, /dcgm\s+absent\s+not needed/],
  ])("on a %s with %j", async ([model, engine, says]) => {
    const args = [...simulateNvml([model]).args, ...simulateDcgm(["t4"], engine).args];
    await eventually(async () => expect((await run(["doctor", ...args])).stdout).toMatch(says));
  });

  it("names a field of the counters file that cannot be supplied, as the log does once", async () => {
    const flags = [
      "--demo",
      "--dcgm-counters",
      countersFile("DCGM_FI_DEV_GPU_TEMP;gauge\r\nDCGM_FI_DEV_VGPU_UTILIZATIONS;gauge"),
    ];
    expect((await run(["doctor", ...flags])).stdout).toContain("DCGM_FI_DEV_VGPU_UTILIZATIONS");
    const agent = await serve(flags);
    expect((await agent.metrics()).all("DCGM_FI_DEV_GPU_TEMP")).toHaveLength(2);
    expect((await agent.stop()).stderr.match(/DCGM_FI_DEV_VGPU_UTILIZATIONS/g)).toHaveLength(1);
  });
});
