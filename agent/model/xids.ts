// What each of NVIDIA's error codes means, and what it calls for. The classes follow the immediate actions in NVIDIA's
// XID catalogue of October 2025.
import type { DrainAction } from "./health.ts";

/**
 * - `ignore`: it needs nothing, or another XID says what is needed.
 * - `application`: the program that ran has failed, and the GPU is fine.
 * - `watch`: the catalogue gives no action, so it is shown, and the driver's recovery action decides.
 */
export type XidClass = DrainAction | "ignore" | "application" | "watch";

export interface Xid {
  meaning: string;
  class: XidClass;
}

export const XID_FELL_OFF_BUS = 79;
export const XID_RECOVERY_ACTION = 154;

type Row = readonly [codes: number | readonly number[], meaning: string];

const ROWS: Record<XidClass, readonly Row[]> = {
  ignore: [
    [14, "error raised for a test"],
    [[37, 38], "graphics firmware error"],
    [43, "a channel was stopped after a software fault"],
    [44, "fault during a context switch"],
    [45, "a channel was cleaned up, after another error or a killed process"],
    [63, "a bad memory row or page was retired"],
    [[66, 67], "the driver made a forbidden access"],
    [92, "many corrected ECC errors"],
    [93, "the InfoROM passed its limit of writes"],
    [[106, 107], "test message from the management controller"],
    [108, "a remote NVLink address could not be translated"],
    [121, "corrected error on the link to the CPU"],
    [137, "a remote NVLink access was refused"],
    [141, "error on CUDA's fast path"],
    [[152, 153], "deep learning accelerator error"],
    [XID_RECOVERY_ACTION, "the driver changed the recovery action"],
    [157, "a faulty unit could not be retired"],
    [160, "a memory channel was retired"],
    [161, "a memory channel could not be retired"],
  ],
  application: [
    [8, "work stopped making progress"],
    [[11, 25, 32], "invalid command stream"],
    [13, "exception in a kernel"],
    [31, "illegal memory access"],
    [[39, 40, 41, 70, 71, 72, 75, 76, 77, 85, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135], "copy engine error"],
    [60, "security processor exception"],
    [[68, 83, 84, 88, 89, 96, 97, 98], "video decoder error"],
    [69, "invalid graphics command"],
    [80, "commands were corrupted on their way to the GPU"],
    [[82, 99, 100, 101, 102, 103, 104, 105], "JPEG decoder error"],
    [[86, 139], "optical flow engine error"],
    [94, "ECC error that was contained to one program"],
  ],
  reset_gpu: [
    [46, "the GPU timed out"],
    [48, "double-bit ECC error"],
    [62, "internal micro-controller halted"],
    [64, "a bad memory row or page could not be retired"],
    [74, "NVLink error"],
    [95, "uncontained ECC error"],
    [109, "a context switch timed out"],
    [110, "security fault"],
    [119, "GSP firmware timed out"],
    [120, "GSP firmware error"],
    [136, "an NVLink could not be trained"],
    [140, "unrecovered ECC error"],
    [143, "the GPU could not be initialized"],
    [155, "an NVLink was taken down by software"],
    [156, "a faulty unit awaits retirement"],
    [158, "fatal timeout in the GPU"],
  ],
  reboot: [
    [XID_FELL_OFF_BUS, "fell off the bus"],
    [151, "an encryption key could not be rotated"],
  ],
  service: [
    [54, "a power cable is not connected"],
    [78, "a vGPU could not start with this software"],
    [142, "error in the fourth video encoder"],
  ],
  watch: [
    [[144, 145, 146, 147, 148, 149, 150], "NVLink 5 error"],
    [159, "error on the coherent link to the CPU"],
    [162, "power smoothing is on again"],
    [163, "power smoothing was turned off"],
    [164, "the power smoothing circuit is nearly worn out"],
    [165, "the power smoothing circuit is worn out"],
    [[166, 170], "NVLink error in confidential computing"],
    [167, "PCIe timeout"],
    [168, "less memory is usable than should be"],
    [169, "security processor halted"],
    [171, "the double-bit ECC error was in DRAM"],
    [172, "the double-bit ECC error was in SRAM"],
  ],
};

export const XIDS: ReadonlyMap<number, Xid> = new Map(
  (Object.keys(ROWS) as XidClass[]).flatMap((xidClass) =>
    ROWS[xidClass].flatMap(([codes, meaning]) =>
      [codes].flat().map((code): [number, Xid] => [code, { meaning, class: xidClass }]),
    ),
  ),
);

const UNCATALOGUED: Xid = { meaning: "not in NVIDIA's catalogue", class: "watch" };

export function xidOf(code: number): Xid {
  return XIDS.get(code) ?? UNCATALOGUED;
}

export function isNvLink5Xid(code: number): boolean {
  return code >= 144 && code <= 150;
}

/** `fatal` is the word in the kernel's line. An event of the driver has none. */
export function xidAction(code: number, fatal: boolean | undefined): DrainAction | undefined {
  if (isNvLink5Xid(code)) return fatal ? "reset_gpu" : undefined;
  const xidClass = xidOf(code).class;
  return xidClass === "ignore" || xidClass === "application" || xidClass === "watch" ? undefined : xidClass;
}

/** NVIDIA lists these SXids as fatal to the whole fabric, whatever their line says. */
export function isAlwaysFatalSxid(code: number): boolean {
  return [10003, 12020, 22003, 22011].includes(code) || (code >= 23001 && code <= 23017);
}

/**
 * By the driver's number for a recovery action. Draining peer-to-peer traffic (3) and recovering an IMEX domain (5) are
 * done by software while the GPU stays usable, so they call for no drain.
 */
export const RECOVERY_DRAIN_ACTIONS: Readonly<Record<number, DrainAction>> = {
  1: "reset_gpu",
  2: "reboot",
  4: "reset_gpu",
};
