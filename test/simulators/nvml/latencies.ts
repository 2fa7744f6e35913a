/**
 * What benchmarks and the drill give the simulator, as options. These are estimates and not measurements, but for the
 * graphics process list, which MangoHud's pull request 2104 timed at 4.5 ms.
 */
export const REALISTIC = {
  initMs: 500,
  latencyMs: {
    default: 0.3,
    nvmlDeviceGetCount_v2: 0.01,
    nvmlEventSetWait_v2: 0.01,
    nvmlGpmMetricsGet: 0.02,
    nvmlGpmSampleGet: 1,
    nvmlGpmMigSampleGet: 1,
    nvmlDeviceGetFieldValues: 3,
    nvmlDeviceGetTotalEnergyConsumption: 3,
    nvmlDeviceGetProcessUtilization: 2,
    nvmlDeviceGetProcessesUtilizationInfo: 2,
    nvmlDeviceGetGraphicsRunningProcesses_v3: 4.5,
  },
};
