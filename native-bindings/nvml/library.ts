import { type Library, loadLibrary } from "../ffi.ts";
import { ERROR, NVML } from "./constants.ts";
import { Block } from "./structs.ts";
import { type Argument, SYMBOLS, type SymbolName } from "./symbols.ts";

export type NvmlFunction = (...parameters: Argument[]) => number;

const missing: NvmlFunction = () => ERROR.FUNCTION_NOT_FOUND;

/** Where calls leave small results. One is enough, since calls are made one at a time. */
export const result = new Block(128);

/** One loaded copy of libnvidia-ml. */
export class NvmlLibrary {
  readonly #library: Library;
  readonly #functions = new Map<SymbolName, NvmlFunction>();

  /** Throws when the loader refuses the file. */
  constructor(path: string) {
    this.#library = loadLibrary(path);
  }

  /** A symbol that this driver lacks answers `FUNCTION_NOT_FOUND`. */
  function(name: SymbolName): NvmlFunction {
    let found = this.#functions.get(name);
    if (!found) {
      try {
        found = this.#library.func(name, "int", [...SYMBOLS[name]]) as NvmlFunction;
      } catch {
        found = missing;
      }
      this.#functions.set(name, found);
    }
    return found;
  }

  has(name: SymbolName): boolean {
    return this.function(name) !== missing;
  }

  version(of: "nvmlSystemGetDriverVersion" | "nvmlSystemGetNVMLVersion"): string | undefined {
    return this.function(of)(result.bytes.fill(0), 80) === NVML.SUCCESS ? result.text() : undefined;
  }

  /** `12.4`. */
  cudaVersion(): string | undefined {
    const code = this.function("nvmlSystemGetCudaDriverVersion")(result.bytes.fill(0));
    const packed = code === NVML.SUCCESS ? result.u32() : undefined;
    return packed ? `${Math.floor(packed / 1000)}.${Math.floor((packed % 1000) / 10)}` : undefined;
  }

  /** It includes GPUs that cannot be reached. */
  deviceCount(): { code: number; count: number } {
    const code = this.function("nvmlDeviceGetCount_v2")(result.bytes.fill(0));
    return { code, count: result.u32() ?? 0 };
  }

  deviceHandle(index: number): { code: number; handle: bigint } {
    const code = this.function("nvmlDeviceGetHandleByIndex_v2")(index, result.bytes);
    return { code, handle: result.pointer() };
  }

  /** For the functions whose only parameter receives a new handle. */
  create(name: "nvmlEventSetCreate" | "nvmlGpmSampleAlloc"): bigint | undefined {
    return this.function(name)(result.bytes) === NVML.SUCCESS ? result.pointer() : undefined;
  }
}
