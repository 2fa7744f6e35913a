/** The size and field offsets of each struct that we pass, by its name in nvml.h. They hold on x86-64 and aarch64. */
export const STRUCTS = {
  nvmlPciInfo_t: { size: 68, pciDeviceId: 28, busId: 36 },
  nvmlMemory_t: { size: 24, total: 0, used: 16 },
  nvmlMemory_v2_t: { size: 40, version: 0, total: 8, reserved: 16, used: 32 },
  nvmlUtilization_t: { size: 8, gpu: 0, memory: 4 },
  nvmlTemperature_t: { size: 12, version: 0, sensorType: 4, temperature: 8 },
  nvmlFieldValue_t: { size: 40, fieldId: 0, scopeId: 4, valueType: 24, nvmlReturn: 28, value: 32 },
  nvmlProcessInfo_t: { size: 24, pid: 0, usedGpuMemory: 8, gpuInstanceId: 16 },
  nvmlProcessInfo_v1_t: { size: 16, pid: 0, usedGpuMemory: 8 },
  nvmlProcessUtilizationSample_t: { size: 32, pid: 0, timeStamp: 8, smUtil: 16, encUtil: 24, decUtil: 28 },
  nvmlProcessesUtilizationInfo_v1_t: {
    size: 24,
    version: 0,
    processSamplesCount: 4,
    lastSeenTimeStamp: 8,
    procUtilArray: 16,
  },
  nvmlProcessUtilizationInfo_v1_t: { size: 40, timeStamp: 0, pid: 8, smUtil: 12, encUtil: 20, decUtil: 24 },
  nvmlGpuFabricInfo_t: { size: 28, status: 16, cliqueId: 20, state: 24 },
  nvmlGpuFabricInfo_v2_t: { size: 36, version: 0, status: 20, cliqueId: 24, state: 28, healthMask: 32 },
  nvmlGpuFabricInfo_v3_t: {
    size: 40,
    version: 0,
    status: 20,
    cliqueId: 24,
    state: 28,
    healthMask: 32,
    healthSummary: 36,
  },
  nvmlBAR1Memory_t: { size: 24, bar1Total: 0, bar1Free: 8, bar1Used: 16 },
  nvmlConfComputeSystemState_t: { size: 12, ccFeature: 4 },
  nvmlGridLicensableFeatures_t: {
    size: 860,
    isGridLicenseSupported: 0,
    licensableFeaturesCount: 4,
    gridLicensableFeatures: 8,
  },
  nvmlGridLicensableFeature_t: { size: 284, featureState: 4 },
  nvmlEventData_t: { size: 32, device: 0, eventType: 8, eventData: 16 },
  nvmlDeviceAttributes_t: { size: 40, multiprocessorCount: 0 },
  nvmlGpmSupport_t: { size: 8, version: 0, isSupportedDevice: 4 },
  nvmlGpmMetric_t: { size: 40, metricId: 0, nvmlReturn: 4, value: 8 },
  // It has grown from release to release under one version number. This is the largest that we know.
  nvmlGpmMetricsGet_t: { size: 13_344, version: 0, numMetrics: 4, sample1: 8, sample2: 16, metrics: 24 },
} as const;

/** By their names in nvml.h. */
export const VERSION_WORDS = {
  nvmlMemory_v2: STRUCTS.nvmlMemory_v2_t.size | (2 << 24),
  nvmlTemperature_v1: STRUCTS.nvmlTemperature_t.size | (1 << 24),
  nvmlProcessesUtilizationInfo_v1: STRUCTS.nvmlProcessesUtilizationInfo_v1_t.size | (1 << 24),
  nvmlGpuFabricInfo_v2: STRUCTS.nvmlGpuFabricInfo_v2_t.size | (2 << 24),
  nvmlGpuFabricInfo_v3: STRUCTS.nvmlGpuFabricInfo_v3_t.size | (3 << 24),
} as const;

/** Memory that the library writes to. Its readers give `undefined` for the all-ones values that mean "unknown". */
export class Block {
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly #octets: Uint8Array;

  constructor(size: number) {
    // An ArrayBuffer of its own is aligned, and lies outside the heap that V8 moves.
    const memory = new ArrayBuffer(size);
    this.bytes = Buffer.from(memory);
    this.view = new DataView(memory);
    this.#octets = new Uint8Array(memory);
  }

  /** Fills the block with all ones, so that whatever a call leaves unwritten reads as unknown. */
  clear(): Buffer {
    this.#octets.fill(0xff);
    return this.bytes;
  }

  u32(offset = 0): number | undefined {
    const value = this.view.getUint32(offset, true);
    return value < 0x7fff_fff0 ? value : undefined;
  }

  /** Also `undefined` beyond 2^53, which no real total reaches. */
  u64(offset = 0): number | undefined {
    const high = this.view.getUint32(offset + 4, true);
    return high < 0x20_0000 ? high * 2 ** 32 + this.view.getUint32(offset, true) : undefined;
  }

  f64(offset: number): number | undefined {
    const value = this.view.getFloat64(offset, true);
    return Number.isFinite(value) ? value : undefined;
  }

  pointer(offset = 0): bigint {
    return this.view.getBigUint64(offset, true);
  }

  text(offset = 0, room = this.bytes.length - offset): string | undefined {
    const field = this.bytes.subarray(offset, offset + room);
    const end = field.indexOf(0);
    return field.toString("utf8", 0, end < 0 ? room : end).trim() || undefined;
  }

  setU32(offset: number, value: number): void {
    this.view.setUint32(offset, value, true);
  }
}
