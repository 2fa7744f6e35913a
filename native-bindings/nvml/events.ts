import { EVENT_TYPE, NVML } from "./constants.ts";
import type { NvmlDevice } from "./device.ts";
import { type NvmlLibrary, result } from "./library.ts";
import { STRUCTS } from "./structs.ts";

const EVENT = STRUCTS.nvmlEventData_t;
/** The header does not say what a timeout of 0 means. */
const SHORTEST_WAIT_MS = 1;

/** An event set for XIDs. The driver keeps no history: it holds only what happens after `watch`. */
export class XidEvents {
  readonly #library: NvmlLibrary;
  readonly #set: bigint | undefined;
  #watching = false;

  constructor(library: NvmlLibrary) {
    this.#library = library;
    this.#set = library.has("nvmlEventSetWait_v2") ? library.create("nvmlEventSetCreate") : undefined;
  }

  watch(device: NvmlDevice): boolean {
    if (this.#set === undefined) return false;
    const watched = device.call("nvmlDeviceRegisterEvents", 0, EVENT_TYPE.XidCriticalError, this.#set);
    this.#watching ||= watched;
    return watched;
  }

  /** The oldest event that is waiting. `xid` is left out for any other kind. */
  next(): { handle: bigint; xid?: number } | undefined {
    if (this.#set === undefined || !this.#watching) return undefined;
    const code = this.#library.function("nvmlEventSetWait_v2")(this.#set, result.bytes, SHORTEST_WAIT_MS);
    if (code !== NVML.SUCCESS) return undefined;
    const isXid = result.u64(EVENT.eventType) === EVENT_TYPE.XidCriticalError;
    return { handle: result.pointer(EVENT.device), xid: isXid ? result.u64(EVENT.eventData) : undefined };
  }

  free(): void {
    if (this.#set !== undefined) this.#library.function("nvmlEventSetFree")(this.#set);
  }
}
