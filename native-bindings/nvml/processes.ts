import { addressOf } from "../ffi.ts";
import { ERROR } from "./constants.ts";
import { type NvmlDevice, UNAVAILABLE } from "./device.ts";
import { result } from "./library.ts";
import { Block, STRUCTS, VERSION_WORDS } from "./structs.ts";

const INFO = STRUCTS.nvmlProcessInfo_t;
const SAMPLE = STRUCTS.nvmlProcessUtilizationSample_t;
const USE_REQUEST = STRUCTS.nvmlProcessesUtilizationInfo_v1_t;
const USE = STRUCTS.nvmlProcessUtilizationInfo_v1_t;
/** The largest item. Drivers 535.43 to 535.86 write process entries of 32 bytes, whatever the header says. */
const ROOM_PER_ITEM = USE.size;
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
    // All GPUs share this memory, and a driver may count items that it does not write.
    items.bytes.fill(0);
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
    // A list that is counted but not written does not say that nothing runs.
    return count > 0 && processes.length === 0 ? undefined : processes;
  }
  return undefined;
}

function samplesIn(
  device: NvmlDevice,
  count: number | undefined,
  item: typeof SAMPLE | typeof USE,
): ProcessSample[] | undefined {
  if (count === undefined) return device.code === ERROR.NOT_FOUND ? [] : undefined;
  const samples: ProcessSample[] = [];
  for (let at = 0; at < count * item.size; at += item.size) {
    const pid = pidAt(at + item.pid);
    if (!pid) continue;
    samples.push({
      pid,
      timestampUs: items.u64(at + item.timeStamp) ?? 0,
      sm: items.u32(at + item.smUtil),
      encoder: items.u32(at + item.encUtil),
      decoder: items.u32(at + item.decUtil),
    });
  }
  return samples;
}

/** The samples that are newer than `sinceUs`, in percent. The driver leaves idle processes out. */
export function processSamples(device: NvmlDevice, sinceUs: number): ProcessSample[] | undefined {
  const count = fill(device, (count, into) => device.call("nvmlDeviceGetProcessUtilization", 0, into, count, sinceUs));
  return samplesIn(device, count, SAMPLE);
}

const useRequest = new Block(USE_REQUEST.size);

/** The same through the call that came with driver 550. On some GPUs only this one gives samples. */
export function newerProcessSamples(device: NvmlDevice, sinceUs: number): ProcessSample[] | undefined {
  const count = fill(device, (count, into) => {
    useRequest.setU32(USE_REQUEST.version, VERSION_WORDS.nvmlProcessesUtilizationInfo_v1);
    useRequest.setU32(USE_REQUEST.processSamplesCount, count.readUInt32LE());
    useRequest.view.setBigUint64(USE_REQUEST.lastSeenTimeStamp, BigInt(sinceUs), true);
    useRequest.view.setBigUint64(USE_REQUEST.procUtilArray, addressOf(into), true);
    const answered = device.call("nvmlDeviceGetProcessesUtilizationInfo", 0, useRequest.bytes);
    count.writeUInt32LE(useRequest.u32(USE_REQUEST.processSamplesCount) ?? 0);
    return answered;
  });
  return samplesIn(device, count, USE);
}
