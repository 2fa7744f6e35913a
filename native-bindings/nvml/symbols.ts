// Handles are passed as integers, and everything that the library writes goes to a Buffer.
const H = "uintptr_t";
const OUT = "void *";
const U32 = "uint32_t";

/** The parameters of every function that we call. Each returns an `nvmlReturn_t`, and any may be missing. */
export const SYMBOLS = {
  nvmlInit_v2: [],
  nvmlShutdown: [],
  nvmlSystemGetDriverVersion: [OUT, U32],
  nvmlSystemGetNVMLVersion: [OUT, U32],
  nvmlSystemGetCudaDriverVersion: [OUT],
  nvmlDeviceGetCount_v2: [OUT],
  nvmlDeviceGetHandleByIndex_v2: [U32, OUT],

  nvmlDeviceGetUUID: [H, OUT, U32],
  nvmlDeviceGetName: [H, OUT, U32],
  nvmlDeviceGetSerial: [H, OUT, U32],
  nvmlDeviceGetVbiosVersion: [H, OUT, U32],
  nvmlDeviceGetMinorNumber: [H, OUT],
  nvmlDeviceGetPciInfo_v3: [H, OUT],
  nvmlDeviceGetArchitecture: [H, OUT],
  nvmlDeviceGetVirtualizationMode: [H, OUT],

  nvmlDeviceGetUtilizationRates: [H, OUT],
  nvmlDeviceGetEncoderUtilization: [H, OUT, OUT],
  nvmlDeviceGetDecoderUtilization: [H, OUT, OUT],
  nvmlDeviceGetJpgUtilization: [H, OUT, OUT],
  nvmlDeviceGetOfaUtilization: [H, OUT, OUT],
  nvmlDeviceGetEncoderStats: [H, OUT, OUT, OUT],
  nvmlDeviceGetMemoryInfo_v2: [H, OUT],
  nvmlDeviceGetMemoryInfo: [H, OUT],
  nvmlDeviceGetPowerUsage: [H, OUT],
  nvmlDeviceGetEnforcedPowerLimit: [H, OUT],
  nvmlDeviceGetPowerManagementLimit: [H, OUT],
  nvmlDeviceGetTotalEnergyConsumption: [H, OUT],
  nvmlDeviceGetTemperatureV: [H, OUT],
  nvmlDeviceGetTemperature: [H, U32, OUT],
  nvmlDeviceGetTemperatureThreshold: [H, U32, OUT],
  nvmlDeviceGetClockInfo: [H, U32, OUT],
  nvmlDeviceGetMaxClockInfo: [H, U32, OUT],
  nvmlDeviceGetPerformanceState: [H, OUT],
  nvmlDeviceGetFanSpeed: [H, OUT],
  nvmlDeviceGetCurrentClocksEventReasons: [H, OUT],
  nvmlDeviceGetCurrentClocksThrottleReasons: [H, OUT],
  nvmlDeviceGetFieldValues: [H, "int", OUT],

  nvmlDeviceGetCurrPcieLinkGeneration: [H, OUT],
  nvmlDeviceGetCurrPcieLinkWidth: [H, OUT],
  nvmlDeviceGetMaxPcieLinkGeneration: [H, OUT],
  nvmlDeviceGetMaxPcieLinkWidth: [H, OUT],
  nvmlDeviceGetPcieReplayCounter: [H, OUT],
  nvmlDeviceGetPcieThroughput: [H, U32, OUT],
  nvmlDeviceGetNvLinkState: [H, U32, OUT],
  nvmlDeviceGetNvLinkErrorCounter: [H, U32, U32, OUT],
  nvmlDeviceGetTotalEccErrors: [H, U32, U32, OUT],
  nvmlDeviceGetRemappedRows: [H, OUT, OUT, OUT, OUT],

  nvmlDeviceGetComputeRunningProcesses_v3: [H, OUT, OUT],
  nvmlDeviceGetComputeRunningProcesses_v2: [H, OUT, OUT],
  nvmlDeviceGetComputeRunningProcesses: [H, OUT, OUT],
  nvmlDeviceGetGraphicsRunningProcesses_v3: [H, OUT, OUT],
  nvmlDeviceGetGraphicsRunningProcesses_v2: [H, OUT, OUT],
  nvmlDeviceGetGraphicsRunningProcesses: [H, OUT, OUT],
  nvmlDeviceGetMPSComputeRunningProcesses_v3: [H, OUT, OUT],
  nvmlDeviceGetMPSComputeRunningProcesses_v2: [H, OUT, OUT],
  nvmlDeviceGetMPSComputeRunningProcesses: [H, OUT, OUT],
  nvmlDeviceGetProcessUtilization: [H, OUT, OUT, "uint64_t"],

  nvmlDeviceGetMigMode: [H, OUT, OUT],
  nvmlDeviceGetMaxMigDeviceCount: [H, OUT],
  nvmlDeviceGetMigDeviceHandleByIndex: [H, U32, OUT],
  nvmlDeviceGetGpuInstanceId: [H, OUT],
  nvmlDeviceGetAttributes_v2: [H, OUT],

  nvmlEventSetCreate: [OUT],
  nvmlDeviceRegisterEvents: [H, "uint64_t", H],
  nvmlEventSetWait_v2: [H, OUT, U32],
  nvmlEventSetFree: [H],

  nvmlGpmQueryDeviceSupport: [H, OUT],
  nvmlGpmSampleAlloc: [OUT],
  nvmlGpmSampleFree: [H],
  nvmlGpmSampleGet: [H, H],
  nvmlGpmMigSampleGet: [H, U32, H],
  nvmlGpmMetricsGet: [OUT],
} as const;

export type SymbolName = keyof typeof SYMBOLS;
export type Argument = number | bigint | Buffer;
