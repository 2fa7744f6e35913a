// What each known load has to do to the readings.
import type { DeviceComparison } from "../verify/format.ts";

export interface Expectation {
  reading: string;
  least?: number;
  most?: number;
}

export interface Load {
  /** As loads.py knows it. */
  name: string;
  title: string;
  /** `workPerSecond` is what the load itself counted. */
  expect(workPerSecond: number): Expectation[];
}

export interface LaneCheck extends Expectation {
  value?: number;
  result: "pass" | "fail" | "unknown";
}

/** The bounds are wide. They tell one lane from another, and do not measure how good a GPU's kernels are. */
const QUIET = 0.1;

function busy(lane: string, least: number): Expectation {
  return { reading: `lanes.${lane}`, least };
}

function quiet(...lanes: string[]): Expectation[] {
  return lanes.map((lane) => ({ reading: `lanes.${lane}`, most: QUIET }));
}

export const LOADS: readonly Load[] = [
  { name: "idle", title: "idle", expect: () => quiet("sm", "tensor", "fp32", "fp64", "dram") },
  {
    name: "bf16",
    title: "BF16 matrix products",
    expect: () => [busy("tensor", 0.4), busy("sm", 0.7), ...quiet("fp64")],
  },
  { name: "fp32", title: "FP32 matrix products", expect: () => [busy("fp32", 0.3), ...quiet("tensor", "fp64")] },
  { name: "fp64", title: "FP64 powers", expect: () => [busy("fp64", 0.2), ...quiet("tensor")] },
  { name: "copy", title: "copy in device memory", expect: () => [busy("dram", 0.5), ...quiet("tensor", "fp64")] },
  {
    name: "upload",
    title: "copy from the host",
    // The link carries headers beside the bytes that were copied, and acknowledgements the other way.
    expect: (bytesPerSecond) => [
      { reading: "pcie.rxBytesPerSecond", least: 0.8 * bytesPerSecond, most: 1.5 * bytesPerSecond },
      { reading: "pcie.txBytesPerSecond", most: 0.5 * bytesPerSecond },
    ],
  },
];

function numberOf(device: DeviceComparison | undefined, path: string): number | undefined {
  const ours = device?.readings.find(({ reading }) => reading === path)?.ours;
  return typeof ours === "number" ? ours : undefined;
}

/**
 * CUDA numbers its devices in its own way, and PIDs may be those of another namespace. So the GPU of the loads is
 * known by the memory that PyTorch has taken on it since the first verification.
 */
export function loadedDevice(
  unloaded: readonly DeviceComparison[],
  loaded: readonly DeviceComparison[],
): DeviceComparison | undefined {
  function growth(device: DeviceComparison): number {
    const earlier = unloaded.find((one) => one.device === device.device);
    return (numberOf(device, "memoryUsedBytes") ?? 0) - (numberOf(earlier, "memoryUsedBytes") ?? 0);
  }
  return loaded.filter(({ vendor }) => vendor === "nvidia").sort((a, b) => growth(b) - growth(a))[0];
}

export function checkLanes(load: Load, device: DeviceComparison | undefined, workPerSecond: number): LaneCheck[] {
  const hasC2c = device?.readings.some(({ reading, ours }) => reading === "cpuLink" && ours === "c2c");
  return load.expect(workPerSecond).map((expectation) => {
    const { reading, least = 0, most = Number.POSITIVE_INFINITY } = expectation;
    const value = numberOf(device, reading);
    // Such a GPU's copies from the host do not cross its PCIe link.
    const isElsewhere = hasC2c && reading.startsWith("pcie.");
    if (value === undefined || isElsewhere) return { ...expectation, value, result: "unknown" };
    return { ...expectation, value, result: value >= least && value <= most ? "pass" : "fail" };
  });
}
