import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import type { Device } from "../../../../../agent/model/device.ts";
import type { Snapshot } from "../../../../../agent/model/snapshot.ts";
import { MODELS, migDevice, simulateNvml, uuidOf } from "../../../../simulators/nvml/index.ts";
import { run, serve } from "../../../../support/command.ts";
import { eventually, scratch } from "../../../../support/processes.ts";

const MIB = 2 ** 20;

/** `snapshot` reports what it has after 10 s, which on a starved machine may be nothing yet. */
function snapshotOf(args: string[], env = {}): Promise<Snapshot> {
  return eventually(async () => {
    const snapshot = JSON.parse((await run(["snapshot", "--json", "--no-dcgm", ...args], { env })).stdout);
    expect(snapshot.sources).toContainEqual(expect.objectContaining({ source: "nvml", state: "ok" }));
    return snapshot;
  });
}

function folderWith(files: Record<string, string>) {
  const folder = scratch();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(join(folder, name, ".."), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

describe("each kind of GPU", () => {
  const BUSY = { utilizationPercent: 90, processes: [{ pid: 700, memoryMiB: 10, smPercent: 80 }] };
  const kinds = {
    h100: {
      ...MODELS.h100,
      utilizationPercent: 100,
      memoryPercent: 11,
      usedMiB: 70_000,
      powerWatts: 632.5,
      throttleMask: 0x25,
      decoderPercent: 30,
      jpegPercent: 7,
      pcieTxMiBps: 100,
      pcieRxMiBps: 900,
      lanes: { graphics: 99, sm: 88, occupancy: 33, tensor: 61.5, fp16: 4, fp32: 5, fp64: 6, int: 7, dram: 47 },
      nvlink: { ...MODELS.h100.nvlink, up: 17, txMiBps: 3, rxMiBps: 5, replayErrors: 9 },
      ecc: { corrected: 3, uncorrected: 1 },
      remappedRows: { corrected: 2, uncorrected: 1, pending: true },
      processes: [
        { pid: 101, memoryMiB: 60_000, smPercent: 95, decoderPercent: 30, kind: "compute+graphics" as const },
        { pid: 102, memoryMiB: 500, kind: "mps" as const },
      ],
    },
    t4: { ...MODELS.t4, encoderPercent: 60, encoderSessions: 2, encoderFps: 237, encoderLatencyUs: 62_844 },
    geforce: MODELS.geforce,
    gb10: MODELS.gb10,
    a100Mig: MODELS.a100Mig,
    h100Mig: {
      ...MODELS.h100Mig,
      mig: [
        migDevice(2, {
          profile: "1c.3g.40gb",
          totalMiB: 40_448,
          usedMiB: 900,
          lanes: { tensor: 20 },
          decoderPercent: 5,
        }),
        migDevice(2, { profile: "2c.3g.40gb", totalMiB: 40_448, usedMiB: 900, smCount: 32, computeInstance: 1 }),
        null,
        migDevice(9, { lanes: { tensor: 70 }, processes: [{ pid: 300, memoryMiB: 64 }] }),
      ],
    },
    wsl: { ...MODELS.geforce, usedMiB: 100, processes: [{ pid: 400 }], errors: { nvmlDeviceGetMemoryInfo_v2: 999 } },
    sentinels: {
      ...MODELS.h100,
      utilizationPercent: 4_294_967_295,
      powerWatts: 4_294_967.295,
      temperature: 4_294_967_295,
      performanceState: 32,
      totalMiB: 0,
      encoderPercent: 255,
      lanes: { sm: 100.4, tensor: "NaN" as const, dram: -3, fp32: 1e9 },
    },
    vgpu: { ...MODELS.h100, virtualization: 2, xids: undefined, errors: { nvmlGpmSampleGet: 3 } },
    unprivileged: {
      ...MODELS.t4,
      errors: { nvmlDeviceGetComputeRunningProcesses_v3: 4, nvmlDeviceGetComputeRunningProcesses_v2: 4 },
    },
    badInforom: { ...MODELS.t4, errors: { nvmlDeviceGetTotalEccErrors: 14 }, fieldErrors: { 3: 14, 4: 14 } },
    unsampled: {
      ...MODELS.t4,
      ...BUSY,
      errors: { nvmlDeviceGetProcessUtilization: 6, nvmlDeviceGetProcessesUtilizationInfo: 6 },
    },
    newerSamples: { ...MODELS.t4, ...BUSY, errors: { nvmlDeviceGetProcessUtilization: 6 } },
    unwrittenSamples: {
      ...MODELS.t4,
      ...BUSY,
      processes: [{ pid: 700 }],
      unwritten: "nvmlDeviceGetProcessUtilization",
    },
    unwrittenList: { ...MODELS.t4, unwritten: "nvmlDeviceGetComputeRunningProcesses_v3" },
    unwrittenUtilization: { ...MODELS.t4, unwritten: "nvmlDeviceGetUtilizationRates" },
    absurd: {
      ...MODELS.h100,
      powerWatts: 65_535,
      smMHz: 65_535,
      pcieWidth: 255,
      energyMillijoules: 2 ** 48 - 1,
      processes: [{ pid: 800, memoryMiB: 8e9 }],
    },
    noFields: {
      ...MODELS.a100,
      ecc: { corrected: 4, uncorrected: 0 },
      errors: { nvmlDeviceGetFieldValues: 3 },
      nvlink: { ...MODELS.a100.nvlink, down: [2], linkErrors: { 5: { crcData: 8 } } },
    },
    gb200: {
      ...MODELS.gb200,
      nvlink: {
        ...MODELS.gb200.nvlink,
        asleep: [1],
        linkErrors: { 3: { symbol: 40, recoveryFailed: 1 }, 9: { symbol: 2 } },
      },
    },
    sickFabric: { ...MODELS.gb200, recoveryAction: 4, fabric: { state: 3, status: 10, healthMask: 0x499, summary: 2 } },
    noFabricManager: { ...MODELS.h100, fabric: { state: 2 } },
    rubin: { ...MODELS.b200, architecture: 13 },
    crowded: { ...MODELS.t4, processes: Array.from({ length: 2000 }, (_, n) => ({ pid: 5000 + n, smPercent: 1 })) },
  };
  let snapshot: Snapshot;
  const gpu = (kind: keyof typeof kinds): Device => snapshot.devices[Object.keys(kinds).indexOf(kind)];

  beforeAll(async () => {
    const proc = folderWith({ meminfo: "MemTotal: 127600748 kB\nMemFree: 1000 kB\nMemAvailable: 100000000 kB\n" });
    const sys = folderWith({ "bus/pci/devices/0000:18:00.0/numa_node": "1\n" });
    const simulator = simulateNvml(Object.values(kinds), { banner: "a library that prints" });
    const agent = await serve([...simulator.args, "--no-dcgm", "--proc-root", proc, "--sys-root", sys]);
    await eventually(async () => {
      snapshot = await agent.snapshot();
      expect(snapshot.devices.filter(({ up }) => up)).toHaveLength(Object.keys(kinds).length);
      expect([gpu("t4").pcie?.txBytesPerSecond, gpu("gb10").memoryTotalBytes]).not.toContain(undefined);
    });
    await agent.stop();
  });

  it("gives an H100's lanes through GPM, and all else in base units", () => {
    expect(gpu("h100")).toMatchObject({
      device: "gpu0",
      uuid: uuidOf(0),
      model: "NVIDIA H100 80GB HBM3",
      architecture: "Hopper",
      numaNode: 1,
      driverVersion: "590.48.01",
      cudaVersion: "13.1",
      pciBusId: "00000000:18:00.0",
      pciDeviceId: "2330",
      laneSource: "gpm",
      utilization: 1,
      memoryUtilization: 0.11,
      smOccupancy: 0.33,
      graphicsEngineActive: 0.99,
      lanes: {
        sm: 0.88,
        tensor: 0.615,
        fp16: 0.04,
        fp32: 0.05,
        fp64: 0.06,
        int: 0.07,
        dram: 0.47,
        nvdec: 0.3,
        nvjpg: 0.07,
      },
      memoryUsedBytes: 70_000 * MIB,
      memoryReservedBytes: 479 * MIB,
      memoryTotalBytes: 81_559 * MIB,
      powerWatts: 632.5,
      powerLimitWatts: 700,
      temperatureCelsius: { core: 41, memory: 48 },
      clockHertz: { core: 345e6, memory: 2619e6, video: 765e6 },
      throttled: { power_cap: true, sw_thermal: true, hw_thermal: false, application_clocks: false },
      pcie: { generation: 5, width: 16, txBytesPerSecond: 100 * MIB, rxBytesPerSecond: 900 * MIB },
      nvlink: { links: 18, linksUp: 17, txBytesPerSecond: 3 * MIB, rxBytesPerSecond: 5 * MIB },
      remappedRows: { corrected: 2, uncorrected: 1, pending: true, failed: false },
      eccUncorrectedSinceReset: 1,
      counters: { eccErrors: { corrected: 3, uncorrected: 1 }, nvlinkErrors: { replay: 9, ecc: 0 } },
    });
    expect(gpu("h100")).not.toHaveProperty("fanRatio");
    expect(gpu("h100")).not.toHaveProperty("laneHint");
  });

  it("lists a process once, however many lists it is in, and an idle one at 0", () => {
    expect(gpu("h100").processes).toMatchObject([
      { pid: 101, memoryBytes: 60_000 * MIB, utilization: 0.95, decoderUtilization: 0.3 },
      { pid: 102, memoryBytes: 500 * MIB, utilization: 0 },
    ]);
    expect(gpu("crowded").processes?.filter(({ utilization }) => utilization === 0.01)).toHaveLength(2000);
  });

  it("does not call a process idle when the GPU is busy and the driver gives no samples", () => {
    expect(gpu("unsampled").processes?.[0]).toMatchObject({ pid: 700, memoryBytes: 10 * MIB });
    expect(gpu("unsampled").processes?.[0]).not.toHaveProperty("utilization");
  });

  it("takes process samples from the newer call where the older one gives none", () => {
    expect(gpu("newerSamples").processes).toMatchObject([{ pid: 700, utilization: 0.8 }]);
  });

  it("makes nothing of what a call leaves unwritten, though the GPU before it has filled the same memory", () => {
    expect(gpu("unwrittenSamples").processes?.[0]).not.toHaveProperty("utilization");
    expect(gpu("unwrittenList")).not.toHaveProperty("processes");
    expect(gpu("unwrittenUtilization")).not.toHaveProperty("utilization");
  });

  it("leaves out what the device cannot do", () => {
    const absent = ["powerWatts", "clockHertz.core", "pcie.width", "processes.0.memoryBytes", "counters.energyJoules"];
    for (const field of absent) expect(gpu("absurd")).not.toHaveProperty(field);
    expect(gpu("absurd")).toMatchObject({ up: true, processes: [{ pid: 800 }], pcie: { maxWidth: 16 } });
  });

  it("asks one by one where the driver gives no fields", () => {
    expect(gpu("noFields")).toMatchObject({
      powerLimitWatts: 500,
      nvlink: { links: 12, linksUp: 11, errorsByLink: { 5: { crc_data: 8 } } },
      counters: { eccErrors: { corrected: 4 }, pcieReplays: 0, nvlinkErrors: { crc_data: 8, replay: 0 } },
    });
  });

  it("gives NVLink 5's own errors by link, and counts a sleeping link as up", () => {
    const { nvlink, counters, cpuLink } = gpu("gb200");
    expect([nvlink?.linksUp, nvlink?.states?.[1], cpuLink]).toEqual([18, "asleep", "c2c"]);
    expect(nvlink?.errorsByLink).toEqual({ 3: { symbol: 40, recovery_failed: 1 }, 9: { symbol: 2 } });
    expect(counters.nvlinkErrors).toMatchObject({ symbol: 42, recovery_failed: 1, receive: 0 });
    expect(counters.nvlinkErrors).not.toHaveProperty("crc_flit");
    expect(gpu("rubin").architecture).toBe("Rubin");
  });

  it("gives the fabric's state and faults, and the recovery action", () => {
    expect(gpu("h100")).toMatchObject({ recoveryAction: "none", fabric: { state: "completed", clique: 0 } });
    expect(gpu("noFabricManager").fabric).toEqual({ state: "in_progress" });
    expect(Object.values(gpu("gb200").fabric?.faults ?? {})).toEqual(Array(5).fill(false));
    expect(gpu("sickFabric").recoveryAction).toBe("drain_and_reset");
    // 0x499 is, from the lowest bits: true, false, true, false, and "no partition".
    expect(gpu("sickFabric").fabric).toEqual({
      state: "failed",
      error: "NVML_ERROR_TIMEOUT",
      health: "unhealthy",
      faults: {
        degraded_bandwidth: true,
        route_recovery: false,
        route_unhealthy: true,
        access_timeout_recovery: false,
        misconfigured: true,
      },
    });
    expect(gpu("t4")).not.toHaveProperty("fabric");
  });

  it("gives a T4's media engines and PCIe throughput, and says what would give the rest", () => {
    expect(gpu("t4").lanes).toEqual({ nvenc: 0.6, nvdec: 0 });
    expect(gpu("t4")).toMatchObject({
      laneSource: "none",
      laneHint: expect.stringContaining("DCGM"),
      slowdownCelsius: 93,
      encoder: { sessions: 2, framesPerSecond: 237, latencySeconds: 0.062844 },
      pcie: { width: 8, maxWidth: 16, txBytesPerSecond: MIB, rxBytesPerSecond: 2 * MIB },
      retiredPages: { corrected: 0, uncorrected: 0, pending: false },
    });
    for (const field of ["fanRatio", "nvlink", "remappedRows", "partitions"])
      expect(gpu("t4")).not.toHaveProperty(field);
  });

  it("keeps a GeForce's true 0 % fan, and does not take idle for a throttle", () => {
    expect(gpu("geforce").fanRatio).toBe(0);
    expect(Object.values(gpu("geforce").throttled ?? {})).toEqual(Array(8).fill(false));
    expect(gpu("geforce").counters).not.toHaveProperty("eccErrors");
  });

  it("shows the host's pool on unified memory, and none of the figures that mean nothing there", () => {
    expect(gpu("gb10")).toMatchObject({
      memoryKind: "unified",
      memoryTotalBytes: 127_600_748 * 1024,
      memoryUsedBytes: 27_600_748 * 1024,
    });
    expect(gpu("gb10").temperatureCelsius).toEqual({ core: 35 });
    for (const field of ["pcie", "memoryUtilization", "powerLimitWatts"]) expect(gpu("gb10")).not.toHaveProperty(field);
  });

  it("lists an A100's MIG instances with their memory, and no utilization", () => {
    expect(gpu("a100Mig").partitions?.map(({ partition }) => partition)).toEqual(["3", "4", "5", "6"]);
    expect(gpu("a100Mig").partitions?.[0]).toMatchObject({ profile: "1g.20gb", memoryTotalBytes: 19_968 * MIB });
    for (const field of ["utilization", "lanes"]) expect(gpu("a100Mig")).not.toHaveProperty(field);
  });

  it("counts a GPU instance once for all its compute instances, with its own lanes and processes", () => {
    expect(gpu("h100Mig")).toMatchObject({
      laneSource: "gpm",
      partitions: [
        {
          partition: "2",
          profile: "3g.40gb",
          smCount: 48,
          memoryUsedBytes: 900 * MIB,
          lanes: { tensor: 0.2, nvdec: 0.05 },
        },
        { partition: "9", lanes: { tensor: 0.7 } },
      ],
      processes: [{ pid: 300, partition: "9", memoryBytes: 64 * MIB }],
    });
    expect(gpu("h100Mig").partitions?.[0].uuids).toHaveLength(2);
  });

  it("keeps a process whose memory is unknown, and falls back to the older memory call", () => {
    expect(gpu("wsl").processes?.[0].pid).toBe(400);
    expect(gpu("wsl").processes?.[0]).not.toHaveProperty("memoryBytes");
    expect(gpu("wsl").memoryUsedBytes).toBe((100 + 434) * MIB);
    expect(gpu("wsl")).not.toHaveProperty("memoryReservedBytes");
  });

  it("leaves out values that cannot be true", () => {
    const absent = ["utilization", "powerWatts", "performanceState", "memoryTotalBytes", "temperatureCelsius.core"];
    for (const field of absent) expect(gpu("sentinels")).not.toHaveProperty(field);
    expect(gpu("sentinels").lanes).toEqual({ sm: 1, nvdec: 0, nvjpg: 0, ofa: 0 });
  });

  it("turns GPM off where it is offered but fails, and counts no XIDs where there are no events", () => {
    expect(gpu("vgpu")).toMatchObject({
      laneSource: "none",
      laneHint: expect.stringContaining("vGPU"),
      powerWatts: 70,
    });
    expect(gpu("vgpu").counters).not.toHaveProperty("xidErrors");
    expect(gpu("t4").counters.xidErrors).toEqual({});
  });

  it("tells an unreadable process list from an empty one, and names the refused call", () => {
    expect(gpu("unprivileged")).not.toHaveProperty("processes");
    expect(gpu("t4").processes).toEqual([]);
    const { notes } = snapshot.sources.find(({ source }) => source === "nvml")!;
    expect(notes?.[0].detail).toContain("nvmlDeviceGetComputeRunningProcesses_v3");
  });

  it("loses only the ECC counts to a corrupted InfoROM", () => {
    expect(gpu("badInforom").powerWatts).toBe(27);
    expect(gpu("badInforom").counters).not.toHaveProperty("eccErrors");
  });
});

describe.concurrent("the NVML source", () => {
  it("reads a driver that has none of the newer symbols", async () => {
    const t4 = { ...MODELS.t4, usedMiB: 12, throttleMask: 4, processes: [{ pid: 9, memoryMiB: 12 }] };
    const { devices } = await snapshotOf(simulateNvml([t4, "h100"], { oldDriver: true }).args);
    expect(devices[0]).toMatchObject({
      driverVersion: "470.256.02",
      memoryUsedBytes: 400 * MIB,
      temperatureCelsius: { core: 40 },
      throttled: { power_cap: true },
      processes: [{ pid: 9, memoryBytes: 12 * MIB }],
    });
    expect(devices[1]).toMatchObject({ laneSource: "none", laneHint: expect.stringContaining("535") });
  });

  it("finds the library on the loader's path, and takes a folder for --nvml-library", async () => {
    const simulator = simulateNvml(["h100"]);
    expect((await snapshotOf([], { LD_LIBRARY_PATH: simulator.folder })).devices[0].uuid).toBe(uuidOf(0));
    expect((await snapshotOf(["--nvml-library", simulator.folder])).devices).toHaveLength(1);
  });

  it("has lanes at an interval that is shorter than GPM's window", async () => {
    const simulator = simulateNvml([{ ...MODELS.h100, lanes: { sm: 12 } }]);
    const { devices } = await snapshotOf([...simulator.args, "-i", "100ms"]);
    expect(devices[0].lanes?.sm).toBe(0.12);
  });

  it("counts NVLink bytes both as a sum and link by link", async () => {
    const nvlink = { ...MODELS.a100.nvlink, txMiBps: 100, rxMiBps: 300 };
    const gpus = [nvlink, { ...nvlink, generation: 5 }].map((nvlink) => ({ ...MODELS.a100, nvlink }));
    const { args } = simulateNvml(gpus);
    // A rate needs two readings from one process.
    await eventually(async () => {
      const { devices } = await snapshotOf(args);
      expect(devices).toHaveLength(2);
      for (const { counters, nvlink } of devices) {
        // Energy and traffic have grown for the same time, at 67 W and 100 MiB/s.
        expect(counters.nvlinkTxBytes! / (100 * MIB) / (counters.energyJoules! / 67)).toBeCloseTo(1, 1);
        expect(nvlink!.rxBytesPerSecond! / (300 * MIB)).toBeCloseTo(1, 1);
      }
    });
  });

  it("follows slow facts and MIG layouts that change while it runs", async () => {
    const simulator = simulateNvml(["h100"]);
    const agent = await serve([...simulator.args, "-i", "250ms"]);
    const shows = (expected: object) =>
      eventually(async () => expect((await agent.snapshot()).devices[0]).toMatchObject(expected));
    await shows({ powerLimitWatts: 700 });
    simulator.set(0, { powerLimitWatts: 400, mig: [migDevice(9, { lanes: { sm: 40 } })] });
    await shows({ powerLimitWatts: 400, partitions: [{ partition: "9", lanes: { sm: 0.4 } }] });
    simulator.set(0, { mig: [migDevice(2, { profile: "3g.40gb", uuid: "MIG-new", lanes: { sm: 60 } })] });
    await shows({ partitions: [{ partition: "2", profile: "3g.40gb", uuids: ["MIG-new"], lanes: { sm: 0.6 } }] });
    simulator.set(0, { mig: undefined, lanes: { sm: 80 } });
    await shows({ utilization: 0, lanes: { sm: 0.8 } });
    await agent.stop();
  });
});
