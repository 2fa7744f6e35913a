import { MODELS, type SimulatedProcess } from "../simulators/nvml/index.ts";

/** An H100 under load, with figures of a realistic length. */
export function busyGpu(pids: number[]) {
  const processes: SimulatedProcess[] = pids.map((pid) => ({
    pid,
    memoryMiB: Math.floor(70_000 / pids.length),
    smPercent: Math.ceil(90 / pids.length),
  }));
  const lanes = {
    graphics: 97.31,
    sm: 88.27,
    occupancy: 41.93,
    tensor: 61.37,
    fp16: 7.19,
    fp32: 12.83,
    fp64: 0,
    int: 4.71,
    dram: 47.59,
  };
  const nvlink = { ...MODELS.h100.nvlink, txMiBps: 41_317, rxMiBps: 40_993 };
  return {
    ...MODELS.h100,
    utilizationPercent: 97,
    memoryPercent: 52,
    usedMiB: 70_512,
    powerWatts: 611.437,
    smMHz: 1980,
    lanes,
    nvlink,
    processes,
  };
}
