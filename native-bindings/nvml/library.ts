import { type Library, loadLibrary } from "../ffi.ts";
import { CallMeter, now } from "../meter.ts";
import { ERROR, NVML } from "./constants.ts";
import { Block } from "./structs.ts";
import { type Argument, SYMBOLS, type SymbolName } from "./symbols.ts";

type NvmlFunction = (...parameters: Argument[]) => number;

/** A function as koffi declares it. `async` runs it on another thread, and takes a callback after its parameters. */
type NativeFunction = NvmlFunction & {
  async(...parameters: [...Argument[], (error: unknown, code: number) => void]): void;
};

/** Where calls leave small results. One is enough, since calls are made one at a time. */
export const result = new Block(128);

/** One loaded copy of libnvidia-ml. */
export class NvmlLibrary {
  readonly meter = new CallMeter();
  readonly #library: Library;
  readonly #functions = new Map<SymbolName, NativeFunction | undefined>();

  /** Throws when the loader refuses the file. */
  constructor(path: string) {
    this.#library = loadLibrary(path);
  }

  has(name: SymbolName): boolean {
    return this.#find(name) !== undefined;
  }

  /** Returns the call's code. A symbol that this driver lacks answers `FUNCTION_NOT_FOUND`. */
  call(name: SymbolName, ...parameters: Argument[]): number {
    const native = this.#find(name);
    if (!native) return ERROR.FUNCTION_NOT_FOUND;
    const began = now();
    const code = native(...parameters);
    this.meter.record(name, began);
    return code;
  }

  /** Makes the call on another thread, so that this one can go on if it never returns. */
  callAside(name: SymbolName, ...parameters: Argument[]): Promise<number> {
    const native = this.#find(name);
    if (!native) return Promise.resolve(ERROR.FUNCTION_NOT_FOUND);
    const began = now();
    return new Promise((resolve) => {
      native.async(...parameters, (error, code) => {
        this.meter.record(name, began);
        resolve(error ? ERROR.UNKNOWN : code);
      });
    });
  }

  version(of: "nvmlSystemGetDriverVersion" | "nvmlSystemGetNVMLVersion"): string | undefined {
    return this.call(of, result.bytes.fill(0), 80) === NVML.SUCCESS ? result.text() : undefined;
  }

  /** `12.4`. */
  cudaVersion(): string | undefined {
    const packed =
      this.call("nvmlSystemGetCudaDriverVersion", result.clear()) === NVML.SUCCESS ? result.u32() : undefined;
    return packed ? `${Math.floor(packed / 1000)}.${Math.floor((packed % 1000) / 10)}` : undefined;
  }

  /** It includes GPUs that cannot be reached. */
  deviceCount(): { code: number; count: number } {
    const code = this.call("nvmlDeviceGetCount_v2", result.clear());
    const count = result.u32();
    return count === undefined ? { code: code || ERROR.UNKNOWN, count: 0 } : { code, count };
  }

  deviceHandle(index: number): { code: number; handle: bigint } {
    const code = this.call("nvmlDeviceGetHandleByIndex_v2", index, result.bytes.fill(0));
    const handle = result.pointer();
    return { code: handle === 0n ? code || ERROR.UNKNOWN : code, handle };
  }

  /** For the functions whose only parameter receives a new handle. */
  create(name: "nvmlEventSetCreate" | "nvmlGpmSampleAlloc"): bigint | undefined {
    return this.call(name, result.bytes.fill(0)) === NVML.SUCCESS ? result.pointer() || undefined : undefined;
  }

  #find(name: SymbolName): NativeFunction | undefined {
    if (this.#functions.has(name)) return this.#functions.get(name);
    let found: NativeFunction | undefined;
    try {
      found = this.#library.func(name, "int", [...SYMBOLS[name]]) as NativeFunction;
    } catch {
      // koffi throws for a symbol that the library lacks.
    }
    this.#functions.set(name, found);
    return found;
  }
}
