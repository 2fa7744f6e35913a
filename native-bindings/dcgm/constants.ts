// From dcgm_structs.h and dcgm_fields.h. All are the same in DCGM 3 and 4.

export const STATUS = {
  ok: 0,
  notSupported: -6,
  timeout: -11,
  versionMismatch: -12,
  functionNotFound: -13,
  noPermission: -17,
  connectionNotValid: -21,
  limitReached: -24,
  requiresRoot: -29,
  moduleNotLoaded: -33,
  inUse: -34,
  profilingNotSupported: -36,
  profilingLibraryError: -37,
  multiPass: -38,
  paused: -54,
} as const;

/** Whether a call failed only because this release lacks the function, or our version of its struct. */
export function isUnknownCall(error: unknown): boolean {
  const status = error instanceof DcgmError ? error.status : undefined;
  return status === STATUS.functionNotFound || status === STATUS.versionMismatch;
}

export const ENTITY = { gpu: 1, gpuInstance: 4 } as const;

export const FIELD = {
  uuid: 54,
  graphicsEngine: 1001,
  sm: 1002,
  occupancy: 1003,
  tensor: 1004,
  dram: 1005,
  fp64: 1006,
  fp32: 1007,
  fp16: 1008,
  pcieTx: 1009,
  pcieRx: 1010,
  nvlinkTx: 1011,
  nvlinkRx: 1012,
  int: 1016,
} as const;

/** DCGM 3's limit, for a group and for one query. */
export const MAX_ENTITIES = 64;

export class DcgmError extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}
