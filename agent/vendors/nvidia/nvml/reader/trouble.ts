import { ERROR } from "../../../../../native-bindings/nvml/constants.ts";
import { type OnFailure, UNAVAILABLE } from "../../../../../native-bindings/nvml/device.ts";

/** Abandons the reading of one GPU. */
export class GpuTrouble extends Error {
  readonly code: number;

  constructor(code: number) {
    super();
    this.code = code;
  }
}

/** A corrupted InfoROM is left out: it costs only the readings that are kept there. */
const FATAL: ReadonlySet<number> = new Set([
  ERROR.UNINITIALIZED,
  ERROR.INSUFFICIENT_POWER,
  ERROR.DRIVER_NOT_LOADED,
  ERROR.IRQ_ISSUE,
  ERROR.GPU_IS_LOST,
  ERROR.RESET_REQUIRED,
  ERROR.LIB_RM_VERSION_MISMATCH,
  ERROR.GPU_NOT_FOUND,
]);
const EXPECTED: ReadonlySet<number> = new Set([...UNAVAILABLE, ERROR.NOT_FOUND, ERROR.INSUFFICIENT_SIZE]);

/** What the failed calls on one GPU say about it. */
export class FailedCalls {
  /** The functions that the driver refuses to this user. The list is replaced when it grows. */
  refused: string[] = [];
  /** The latest code that a working GPU would not give. */
  unexpected: number | undefined;

  readonly note: OnFailure = (name, code) => {
    if (FATAL.has(code)) throw new GpuTrouble(code);
    if (!EXPECTED.has(code)) this.unexpected = code;
    if (code === ERROR.NO_PERMISSION && !this.refused.includes(name)) this.refused = [...this.refused, name];
  };
}
