import { ERROR, NVML } from "./constants.ts";
import { type NvmlLibrary, result } from "./library.ts";
import { STRUCTS, VERSION_WORDS } from "./structs.ts";
import type { Argument, SYMBOLS, SymbolName } from "./symbols.ts";

/** The functions whose parameters after the handle are `P`. */
type Taking<P extends unknown[]> = {
  [Name in SymbolName]: (typeof SYMBOLS)[Name] extends readonly ["uintptr_t", ...P] ? Name : never;
}[SymbolName];

/** Told of every call that fails. It may throw, to abandon the reading. */
export type OnFailure = (name: SymbolName, code: number) => void;

export interface Memory {
  total?: number;
  /** Without `reserved`, it includes what the driver has reserved. */
  used?: number;
  reserved?: number;
}

/** Answers that the same call would get again. */
export const UNAVAILABLE: ReadonlySet<number> = new Set([
  ERROR.NOT_SUPPORTED,
  ERROR.NO_PERMISSION,
  ERROR.FUNCTION_NOT_FOUND,
  ERROR.VGPU_ECC_NOT_SUPPORTED,
  ERROR.ARGUMENT_VERSION_MISMATCH,
  ERROR.DEPRECATED,
]);

const out = result.bytes;
const [out8, out16, out24] = [out.subarray(8), out.subarray(16), out.subarray(24)];

/** A GPU or a MIG device. Values are in the driver's units, and `undefined` when it gives none. */
export class NvmlDevice {
  readonly library: NvmlLibrary;
  readonly handle: bigint;
  readonly onFailure: OnFailure;
  /** The code of the latest call. */
  code: number = NVML.SUCCESS;
  /** For each function, a bit for each variant that is unavailable. */
  readonly #unavailable = new Map<SymbolName, number>();

  constructor(library: NvmlLibrary, handle: bigint, onFailure: OnFailure) {
    this.library = library;
    this.handle = handle;
    this.onFailure = onFailure;
  }

  /** Whether the call succeeded. `variant`, below 32, tells apart uses of one function that differ in support. */
  call(name: SymbolName, variant: number, a: Argument, b?: Argument, c?: Argument, d?: Argument): boolean {
    const unavailable = this.#unavailable.get(name) ?? 0;
    if (unavailable & (1 << variant)) {
      this.code = ERROR.NOT_SUPPORTED;
      return false;
    }
    const native = this.library.function(name);
    if (b === undefined) this.code = native(this.handle, a);
    else if (c === undefined) this.code = native(this.handle, a, b);
    else this.code = d === undefined ? native(this.handle, a, b, c) : native(this.handle, a, b, c, d);
    if (this.code === NVML.SUCCESS) return true;
    if (UNAVAILABLE.has(this.code)) this.#unavailable.set(name, unavailable | (1 << variant));
    this.onFailure(name, this.code);
    return false;
  }

  /** Unavailable calls are not repeated until this is called. */
  retryUnavailable(): void {
    this.#unavailable.clear();
  }

  text(name: Taking<["void *", "uint32_t"]>): string | undefined {
    return this.call(name, 0, out.fill(0), NVML.DEVICE_UUID_V2_BUFFER_SIZE) ? result.text() : undefined;
  }

  u32(name: Taking<["void *"]>): number | undefined {
    return this.call(name, 0, out) ? result.u32() : undefined;
  }

  u64(name: Taking<["void *"]>): number | undefined {
    return this.call(name, 0, out) ? result.u64() : undefined;
  }

  /** For a function that takes which clock, sensor or link is meant. */
  u32Of(name: Taking<["uint32_t", "void *"]>, kind: number): number | undefined {
    return this.call(name, kind % 32, kind, out) ? result.u32() : undefined;
  }

  /** The first of a function's two results. */
  firstU32(name: Taking<["void *", "void *"]>): number | undefined {
    return this.call(name, 0, out, out8) ? result.u32() : undefined;
  }

  eccErrors(type: number, scope: number): number | undefined {
    return this.call("nvmlDeviceGetTotalEccErrors", 2 * type + scope, type, scope, out) ? result.u64() : undefined;
  }

  nvlinkErrors(link: number, kind: number): number | undefined {
    return this.call("nvmlDeviceGetNvLinkErrorCounter", kind, link, kind, out) ? result.u64() : undefined;
  }

  pci(): { busId?: string; deviceId: number } | undefined {
    const { busId, pciDeviceId } = STRUCTS.nvmlPciInfo_t;
    if (!this.call("nvmlDeviceGetPciInfo_v3", 0, out.fill(0))) return undefined;
    const deviceId = result.view.getUint32(pciDeviceId, true) >>> 16;
    return { busId: result.text(busId, NVML.DEVICE_PCI_BUS_ID_BUFFER_SIZE), deviceId };
  }

  utilization(): { gpu?: number; memory?: number } | undefined {
    const { gpu, memory } = STRUCTS.nvmlUtilization_t;
    if (!this.call("nvmlDeviceGetUtilizationRates", 0, out)) return undefined;
    return { gpu: result.u32(gpu), memory: result.u32(memory) };
  }

  memory(): Memory | undefined {
    const { nvmlMemory_t: v1, nvmlMemory_v2_t: v2 } = STRUCTS;
    result.setU32(v2.version, VERSION_WORDS.nvmlMemory_v2);
    if (this.call("nvmlDeviceGetMemoryInfo_v2", 0, out)) {
      return { total: result.u64(v2.total), used: result.u64(v2.used), reserved: result.u64(v2.reserved) };
    }
    if (!this.call("nvmlDeviceGetMemoryInfo", 0, out)) return undefined;
    return { total: result.u64(v1.total), used: result.u64(v1.used), reserved: undefined };
  }

  temperature(): number | undefined {
    const { version, sensorType, temperature } = STRUCTS.nvmlTemperature_t;
    result.setU32(version, VERSION_WORDS.nvmlTemperature_v1);
    result.setU32(sensorType, NVML.TEMPERATURE_GPU);
    if (this.call("nvmlDeviceGetTemperatureV", 0, out)) return result.u32(temperature);
    return this.u32Of("nvmlDeviceGetTemperature", NVML.TEMPERATURE_GPU);
  }

  throttleMask(): number | undefined {
    return this.u64("nvmlDeviceGetCurrentClocksEventReasons") ?? this.u64("nvmlDeviceGetCurrentClocksThrottleReasons");
  }

  encoderStats(): { sessions?: number; fps?: number; latencyUs?: number } | undefined {
    if (!this.call("nvmlDeviceGetEncoderStats", 0, out, out8, out16)) return undefined;
    return { sessions: result.u32(), fps: result.u32(8), latencyUs: result.u32(16) };
  }

  remappedRows(): { corrected?: number; uncorrected?: number; pending?: number; failed?: number } | undefined {
    if (!this.call("nvmlDeviceGetRemappedRows", 0, out, out8, out16, out24)) return undefined;
    return { corrected: result.u32(), uncorrected: result.u32(8), pending: result.u32(16), failed: result.u32(24) };
  }

  migDevice(slot: number): NvmlDevice | undefined {
    if (!this.call("nvmlDeviceGetMigDeviceHandleByIndex", slot % 32, slot, out)) return undefined;
    return new NvmlDevice(this.library, result.pointer(), this.onFailure);
  }

  /** Only for a MIG device. */
  multiprocessors(): number | undefined {
    if (!this.call("nvmlDeviceGetAttributes_v2", 0, out)) return undefined;
    return result.u32(STRUCTS.nvmlDeviceAttributes_t.multiprocessorCount);
  }
}
