import { ERROR } from "./constants.ts";
import { type NvmlDevice, UNAVAILABLE } from "./device.ts";
import { result } from "./library.ts";
import { Block, STRUCTS } from "./structs.ts";

const INFO = STRUCTS.nvmlProcessInfo_t;
const SAMPLE = STRUCTS.nvmlProcessUtilizationSample_t;
/** Drivers 535.43 to 535.86 write process entries of this size, whatever the header says. */
const ROOM_PER_ITEM = 32;
const LARGEST_PID = 2 ** 22;
const ATTEMPTS = 4;
export const MAX_LISTED = 65_536;

export interface RunningProcess {
  pid: number;
  memoryBytes?: number;
  gpuInstance?: number;
}

export interface ProcessSample {
  pid: number;
  timestampUs: number;
  sm?: number;
  encoder?: number;
  decoder?: number;
}

/** For each kind of context, its functions from newest to oldest. */
export const PROCESS_LISTS = (["Compute", "Graphics", "MPSCompute"] as const).map((kind) => {
  const name = `nvmlDeviceGet${kind}RunningProcesses` as const;
  return [
    { name: `${name}_v3`, size: INFO.size },
    { name: `${name}_v2`, size: INFO.size },
    { name, size: STRUCTS.nvmlProcessInfo_v1_t.size },
  ] as const;
});
export type ProcessList = readonly (typeof PROCESS_LISTS)[number][number][];

let items = new Block(128 * ROOM_PER_ITEM);

/** Repeats `call` with more room while the list does not fit, and returns the number of items written. */
function fill(device: NvmlDevice, call: (count: Buffer, items: Buffer) => boolean): number | undefined {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const room = items.bytes.length / ROOM_PER_ITEM;
    result.setU32(0, room);
    if (call(result.bytes, items.bytes)) return Math.min(result.u32() ?? 0, room);
    if (device.code !== ERROR.INSUFFICIENT_SIZE || room >= MAX_LISTED) break;
    // The list can grow before the next call.
    items = new Block(Math.min(2 * Math.max(room, result.u32() ?? 0), MAX_LISTED) * ROOM_PER_ITEM);
  }
  return undefined;
}

function pidAt(offset: number): number | undefined {
  const pid = items.u32(offset);
  return pid && pid <= LARGEST_PID ? pid : undefined;
}

export function runningProcesses(device: NvmlDevice, list: ProcessList): RunningProcess[] | undefined {
  for (const { name, size } of list) {
    const count = fill(device, (count, into) => device.call(name, 0, count, into));
    if (count === undefined && UNAVAILABLE.has(device.code)) continue;
    if (count === undefined) break;
    const processes: RunningProcess[] = [];
    for (let at = 0; at < count * size; at += size) {
      const pid = pidAt(at + INFO.pid);
      const gpuInstance = size > INFO.gpuInstanceId ? items.u32(at + INFO.gpuInstanceId) : undefined;
      if (pid) processes.push({ pid, memoryBytes: items.u64(at + INFO.usedGpuMemory), gpuInstance });
    }
    return processes;
  }
  return undefined;
}

/** The samples that are newer than `sinceUs`, in percent. The driver leaves idle processes out. */
export function processSamples(device: NvmlDevice, sinceUs: number): ProcessSample[] | undefined {
  const count = fill(device, (count, into) => device.call("nvmlDeviceGetProcessUtilization", 0, into, count, sinceUs));
  if (count === undefined) return device.code === ERROR.NOT_FOUND ? [] : undefined;
  const samples: ProcessSample[] = [];
  for (let at = 0; at < count * SAMPLE.size; at += SAMPLE.size) {
    const pid = pidAt(at + SAMPLE.pid);
    if (!pid) continue;
    samples.push({
      pid,
      timestampUs: items.u64(at + SAMPLE.timeStamp) ?? 0,
      sm: items.u32(at + SAMPLE.smUtil),
      encoder: items.u32(at + SAMPLE.encUtil),
      decoder: items.u32(at + SAMPLE.decUtil),
    });
  }
  return samples;
}
