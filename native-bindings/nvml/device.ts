import { Availability } from "./availability.ts";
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

/** Functions with several results write them to these places in `result`. */
const out = result.bytes;
const out8 = out.subarray(8);
const out16 = out.subarray(16);
const out24 = out.subarray(24);

/** A GPU or a MIG device. Values are in the driver's units, and `undefined` when it gives none. */
export class NvmlDevice {
  readonly library: NvmlLibrary;
  readonly handle: bigint;
  readonly onFailure: OnFailure;
  /** Keyed by a function's name with its variant, or by a `Field`. */
  readonly availability = new Availability<string | object>();
  /** The code of the latest call. */
  code: number = NVML.SUCCESS;

  constructor(library: NvmlLibrary, handle: bigint, onFailure: OnFailure) {
    this.library = library;
    this.handle = handle;
    this.onFailure = onFailure;
  }

  /**
   * Whether the call succeeded. One that is unavailable is not repeated until `availability` allows it. `variant` tells
   * apart uses of one function that differ in support.
   */
  call(name: SymbolName, variant: number, ...parameters: Argument[]): boolean {
    const question = variant === 0 ? name : `${name}/${variant}`;
    if (this.availability.isRefused(question)) {
      this.code = ERROR.NOT_SUPPORTED;
      return false;
    }
    this.code = this.library.call(name, this.handle, ...parameters);
    if (this.code === NVML.SUCCESS) {
      this.availability.answered(question);
      return true;
    }
    if (UNAVAILABLE.has(this.code)) this.availability.refused(question);
    this.onFailure(name, this.code);
    return false;
  }

  text(name: Taking<["void *", "uint32_t"]>): string | undefined {
    return this.call(name, 0, out.fill(0), NVML.DEVICE_UUID_V2_BUFFER_SIZE) ? result.text() : undefined;
  }

  u32(name: Taking<["void *"]>): number | undefined {
    return this.call(name, 0, result.clear()) ? result.u32() : undefined;
  }

  u64(name: Taking<["void *"]>): number | undefined {
    return this.call(name, 0, result.clear()) ? result.u64() : undefined;
  }

  /** For a function that takes which clock, sensor or link is meant. */
  u32Of(name: Taking<["uint32_t", "void *"]>, kind: number): number | undefined {
    return this.call(name, kind, kind, result.clear()) ? result.u32() : undefined;
  }

  /** The first of a function's two results. */
  firstU32(name: Taking<["void *", "void *"]>): number | undefined {
    return this.call(name, 0, result.clear(), out8) ? result.u32() : undefined;
  }

  /** Both of a function's two results. */
  twoU32(name: Taking<["void *", "void *"]>): [first?: number, second?: number] {
    return this.call(name, 0, result.clear(), out8) ? [result.u32(), result.u32(8)] : [];
  }

  eccErrors(type: number, scope: number): number | undefined {
    return this.call("nvmlDeviceGetTotalEccErrors", 2 * type + scope, type, scope, result.clear())
      ? result.u64()
      : undefined;
  }

  nvlinkErrors(link: number, kind: number): number | undefined {
    return this.call("nvmlDeviceGetNvLinkErrorCounter", kind, link, kind, result.clear()) ? result.u64() : undefined;
  }

  pci(): { busId?: string; deviceId: number } | undefined {
    const { busId, pciDeviceId } = STRUCTS.nvmlPciInfo_t;
    if (!this.call("nvmlDeviceGetPciInfo_v3", 0, out.fill(0))) return undefined;
    const deviceId = result.view.getUint32(pciDeviceId, true) >>> 16;
    return { busId: result.text(busId, NVML.DEVICE_PCI_BUS_ID_BUFFER_SIZE), deviceId };
  }

  utilization(): { gpu?: number; memory?: number } | undefined {
    const { gpu, memory } = STRUCTS.nvmlUtilization_t;
    if (!this.call("nvmlDeviceGetUtilizationRates", 0, result.clear())) return undefined;
    return { gpu: result.u32(gpu), memory: result.u32(memory) };
  }

  memory(): Memory | undefined {
    const { nvmlMemory_t: v1, nvmlMemory_v2_t: v2 } = STRUCTS;
    result.clear();
    result.setU32(v2.version, VERSION_WORDS.nvmlMemory_v2);
    if (this.call("nvmlDeviceGetMemoryInfo_v2", 0, out)) {
      return { total: result.u64(v2.total), used: result.u64(v2.used), reserved: result.u64(v2.reserved) };
    }
    if (!this.call("nvmlDeviceGetMemoryInfo", 0, result.clear())) return undefined;
    return { total: result.u64(v1.total), used: result.u64(v1.used), reserved: undefined };
  }

  temperature(): number | undefined {
    const { version, sensorType, temperature } = STRUCTS.nvmlTemperature_t;
    result.clear();
    result.setU32(version, VERSION_WORDS.nvmlTemperature_v1);
    result.setU32(sensorType, NVML.TEMPERATURE_GPU);
    if (this.call("nvmlDeviceGetTemperatureV", 0, out)) return result.u32(temperature);
    return this.u32Of("nvmlDeviceGetTemperature", NVML.TEMPERATURE_GPU);
  }

  throttleMask(): number | undefined {
    return this.u64("nvmlDeviceGetCurrentClocksEventReasons") ?? this.u64("nvmlDeviceGetCurrentClocksThrottleReasons");
  }

  encoderStats(): { sessions?: number; fps?: number; latencyUs?: number } | undefined {
    if (!this.call("nvmlDeviceGetEncoderStats", 0, result.clear(), out8, out16)) return undefined;
    return { sessions: result.u32(), fps: result.u32(8), latencyUs: result.u32(16) };
  }

  remappedRows(): { corrected?: number; uncorrected?: number; pending?: number; failed?: number } | undefined {
    if (!this.call("nvmlDeviceGetRemappedRows", 0, result.clear(), out8, out16, out24)) return undefined;
    return { corrected: result.u32(), uncorrected: result.u32(8), pending: result.u32(16), failed: result.u32(24) };
  }

  migDevice(slot: number): NvmlDevice | undefined {
    if (!this.call("nvmlDeviceGetMigDeviceHandleByIndex", slot, slot, out.fill(0))) return undefined;
    const handle = result.pointer();
    return handle === 0n ? undefined : new NvmlDevice(this.library, handle, this.onFailure);
  }

  /** Only for a MIG device. */
  multiprocessors(): number | undefined {
    if (!this.call("nvmlDeviceGetAttributes_v2", 0, result.clear())) return undefined;
    return result.u32(STRUCTS.nvmlDeviceAttributes_t.multiprocessorCount);
  }
}
