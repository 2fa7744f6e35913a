import { EVENT_TYPE, NVML } from "./constants.ts";
import type { NvmlDevice } from "./device.ts";
import { type NvmlLibrary, result } from "./library.ts";
import { STRUCTS } from "./structs.ts";

const EVENT = STRUCTS.nvmlEventData_t;
/** The header does not say what a timeout of 0 means. */
const SHORTEST_WAIT_MS = 1;

/** Drivers since 570 also tell when a GPU has become unavailable, and when its recovery action has changed. */
const WANTED = EVENT_TYPE.XidCriticalError | EVENT_TYPE.GpuUnavailableError | EVENT_TYPE.GpuRecoveryAction;

/** An event set for the faults of GPUs. The driver keeps no history: it holds only what happens after `watch`. */
export class FaultEvents {
  readonly #library: NvmlLibrary;
  readonly #set: bigint | undefined;
  #watching = false;

  constructor(library: NvmlLibrary) {
    this.#library = library;
    this.#set = library.has("nvmlEventSetWait_v2") ? library.create("nvmlEventSetCreate") : undefined;
  }

  /** Returns whether the GPU's XIDs are watched from now on. */
  watch(device: NvmlDevice): boolean {
    const set = this.#set;
    if (set === undefined) return false;
    const register = (types: number): boolean => device.call("nvmlDeviceRegisterEvents", types, types, set);
    // One unsupported type fails the whole registration, and XIDs matter most, so they are also tried alone.
    const supported = (device.u64("nvmlDeviceGetSupportedEventTypes") ?? 0) & WANTED;
    const watched = register(supported | EVENT_TYPE.XidCriticalError) || register(EVENT_TYPE.XidCriticalError);
    this.#watching ||= watched;
    return watched;
  }

  /** The oldest event that is waiting. `xid` is left out for any other kind. */
  next(): { handle: bigint; xid?: number } | undefined {
    if (this.#set === undefined || !this.#watching) return undefined;
    const code = this.#library.call("nvmlEventSetWait_v2", this.#set, result.clear(), SHORTEST_WAIT_MS);
    const type = result.u64(EVENT.eventType);
    if (code !== NVML.SUCCESS || type === undefined) return undefined;
    const isXid = type === EVENT_TYPE.XidCriticalError;
    return { handle: result.pointer(EVENT.device), xid: isXid ? result.u64(EVENT.eventData) : undefined };
  }

  free(): void {
    if (this.#set !== undefined) this.#library.call("nvmlEventSetFree", this.#set);
  }
}
