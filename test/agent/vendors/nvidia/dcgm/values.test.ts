import { describe, expect, it } from "vitest";
import { DCGM_MODELS, LOCAL_HOST, simulateDcgm } from "../../../../simulators/dcgm/index.ts";
import { uuidOf } from "../../../../simulators/nvml/index.ts";
import { aGpu, rig, supplementOf } from "./rig.ts";

const isOk = ({ state }) => expect(state).toBe("ok");
const instances = (...ids: number[]) => ids.map((id) => ({ partition: String(id), uuids: [`MIG-${id}`] }));

describe.concurrent("values from DCGM", () => {
  it.for([
    [3, undefined, "DCGM 3.3.9, embedded engine: lanes of 2 GPUs", ["embed", "stop"]],
    [4, LOCAL_HOST, "DCGM 4.2.3, host engine: lanes of 2 GPUs", [`connect ${LOCAL_HOST}`, "disconnect"]],
  ] as const)("version %i gives each GPU its own, and leaves nothing behind", async (row, { onTestFinished }) => {
    const [major, hostEngine, detail, [joined, left]] = row;
    const sim = simulateDcgm(["t4", "other", "a100"], { major, hostEngine });
    sim.set(0, { values: { tensor: 0.25 } });
    const lanes = { sm: 0.9, tensor: 0.6, dram: 0.5, fp16: 0.4, fp32: 0.3, fp64: 0.2, int: 0.1 };
    const rates = { pcieTx: 3e9, pcieRx: 2, nvlinkTx: 2e11, nvlinkRx: 4 };
    sim.set(2, { values: { ...lanes, ...rates, occupancy: 0.7, graphics: 0.95 } });
    const devices = [aGpu(0), aGpu(1, { laneSource: "gpm" }), aGpu(2, { model: "A100" })];
    const { until, sample, source } = await rig({ "dcgm-library": sim.library }, devices, onTestFinished);

    expect(await sample()).toMatchObject({ warming: true });
    const result = await until(isOk);
    expect(result).toMatchObject({ detail, warming: false, notes: [] });
    expect(supplementOf(result, 0)?.lanes).toEqual({ sm: 0, tensor: 0.25, dram: 0, fp16: 0, fp32: 0, fp64: 0 });
    expect(supplementOf(result, 1)).toBeUndefined();
    expect(supplementOf(result, 2)).toEqual({
      uuid: uuidOf(2),
      laneSource: "dcgm",
      lanes,
      smOccupancy: 0.7,
      graphicsEngineActive: 0.95,
      pcie: { txBytesPerSecond: 3e9, rxBytesPerSecond: 2 },
      nvlink: { txBytesPerSecond: 2e11, rxBytesPerSecond: 4 },
    });

    await source.close?.();
    expect(sim.journal().filter((line) => /^[a-z]/.test(line) && line !== "try watch")).toEqual([
      "init",
      joined,
      left,
      "shutdown",
    ]);
    expect([sim.count("+watch"), sim.leftovers()]).toEqual([2, []]);
  });

  it("are absent when blank or impossible", async ({ onTestFinished }) => {
    const blanks = { tensor: "blank", fp16: "notFound", fp32: "notSupported", fp64: "noPermission" } as const;
    const odd = { int: "NaN", occupancy: -0.5, graphics: 57, pcieTx: "blank", pcieRx: 0x7ffffff2 } as const;
    const values = { ...blanks, ...odd, nvlinkTx: "notSupported", nvlinkRx: -1, sm: 1.004, dram: 0.5 } as const;
    const sim = simulateDcgm([{ ...DCGM_MODELS.a100, values }]);
    const { until } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    expect(supplementOf(await until(isOk))).toEqual({
      uuid: uuidOf(0),
      laneSource: "dcgm",
      lanes: { sm: 1, dram: 0.5 },
    });
  });

  it.for([600_000, -600_000])("are absent when %i ms old, and other GPUs go on", async (ageMs, { onTestFinished }) => {
    const sim = simulateDcgm(["t4", "t4"]);
    const { until } = await rig({ "dcgm-library": sim.library }, [aGpu(0), aGpu(1)], onTestFinished);
    await until(isOk);
    sim.set(0, { ageMs });
    const result = await until(({ state }) => expect(state).toBe("degraded"));
    expect(result.detail).toBe("gpu0: DCGM has no current values");
    expect([supplementOf(result, 0)?.lanes, supplementOf(result, 1)?.laneSource]).toEqual([undefined, "dcgm"]);
    sim.set(0, { ageMs: 0 });
    await until(isOk);
  });

  it("come from a library that lacks every function which can be done without", async ({ onTestFinished }) => {
    const without = [
      "errorString",
      "dcgmVersionInfo",
      "dcgmConnect_v2",
      "dcgmStartEmbedded_v2",
      "dcgmProfGetSupportedMetricGroups",
      "dcgmUnwatchFields",
    ];
    const sim = simulateDcgm(["t4"], { without });
    sim.set(0, { values: { tensor: 0.5 } });
    const { until } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    expect(supplementOf(await until(isOk))?.lanes?.tensor).toBe(0.5);
  });

  it("keep the most wanted lanes where not all can be watched at once", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4"], { singlePass: true });
    const { until, source } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    const result = await until(isOk);
    expect(supplementOf(result)?.lanes).toEqual({ tensor: 0, sm: 0, dram: 0, fp32: 0 });
    expect(result.notes).toEqual([{ detail: "gpu0: DCGM cannot measure fp16, fp64 together with the other lanes" }]);
    await source.close?.();
    expect(sim.leftovers()).toEqual([]);
  });

  it("follow MIG instances as they are created anew", async ({ onTestFinished }) => {
    const sim = simulateDcgm([{ ...DCGM_MODELS.a100, instances: { 5: { tensor: 0.5 }, 9: { tensor: 0.9 } } }, "a100"]);
    const devices = [aGpu(0, { partitions: instances(9, 5) }), aGpu(1)];
    const { until, sample } = await rig({ "dcgm-library": sim.library }, devices, onTestFinished);
    const tensors = (result) =>
      Object.entries(supplementOf(result)?.partitions ?? {}).map(([id, { lanes }]) => `${id}: ${lanes?.tensor}`);
    expect(tensors(await until(isOk))).toEqual(["5: 0.5", "9: 0.9"]);

    sim.set(0, { instances: { 9: { tensor: 0.1 } } });
    devices[0] = aGpu(0, { partitions: instances(9, 13) });
    expect(tensors(await sample())).toEqual([]);
    const lacking = await until(isOk);
    expect(tensors(lacking)).toEqual(["9: 0.1"]);
    expect(lacking.notes?.[0].detail).toMatch(/gpu0: DCGM does not list every MIG instance/);

    sim.set(0, { instances: { 9: { tensor: 0.1 }, 13: { tensor: 0.3 } } });
    await until((result) => expect(tensors(result)).toEqual(["9: 0.1", "13: 0.3"]), 2000);
  });

  it("cover 16 GPUs of 7 instances within DCGM 3's limits", async ({ onTestFinished }) => {
    const ids = [7, 8, 9, 10, 11, 12, 13];
    const devices = Array.from({ length: 16 }, (_, index) => aGpu(index, { partitions: instances(...ids) }));
    const gpus = devices.map(({ index }) => ({
      ...DCGM_MODELS.a100,
      instances: Object.fromEntries(ids.map((id) => [id, { sm: (index * 16 + id) / 256 }])),
    }));
    const { until } = await rig({ "dcgm-library": simulateDcgm(gpus, { major: 3 }).library }, devices, onTestFinished);
    const result = await until(isOk);
    const read = devices.flatMap(({ index }) =>
      ids.map((id) => supplementOf(result, index)?.partitions?.[id].lanes?.sm),
    );
    expect(read).toEqual(devices.flatMap(({ index }) => ids.map((id) => (index * 16 + id) / 256)));
  });

  it("go on beside a GPU that is lost, unlisted, unsupported or not like its namesake", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4", { ...DCGM_MODELS.t4, model: "t4g" }, { ...DCGM_MODELS.t4, lost: true }, "other"]);
    const devices = [0, 1, 2, 3, 4].map((index) => aGpu(index));
    const { until } = await rig({ "dcgm-library": sim.library }, devices, onTestFinished);
    const result = await until(({ warming }) => expect(warming).toBe(false));
    expect(result.state).toBe("degraded");
    expect(result.facts?.supplements?.map(({ laneSource, laneHint }) => laneSource ?? laneHint)).toEqual([
      "dcgm",
      "dcgm",
      expect.stringContaining("(-18)"),
      expect.stringContaining("profiling module"),
      expect.stringContaining("does not list this GPU"),
    ]);

    sim.set(2, { lost: false });
    await until((later) => expect(supplementOf(later, 2)?.laneSource).toBe("dcgm"), 1000);
    expect(sim.count("init")).toBe(1);
  });
});
