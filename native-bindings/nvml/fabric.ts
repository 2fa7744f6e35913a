import { ERROR } from "./constants.ts";
import { type NvmlDevice, UNAVAILABLE } from "./device.ts";
import { result } from "./library.ts";
import { STRUCTS, VERSION_WORDS } from "./structs.ts";

export interface FabricInfo {
  state: number;
  status?: number;
  clique?: number;
  healthMask?: number;
  summary?: number;
}

/** Newest first. Version 2 is version 3 without its last field. */
const VERSIONS = [VERSION_WORDS.nvmlGpuFabricInfo_v3, VERSION_WORDS.nvmlGpuFabricInfo_v2];

function infoAt(offsets: { state: number; status: number; cliqueId: number }): FabricInfo {
  return {
    state: result.view.getUint8(offsets.state),
    status: result.u32(offsets.status),
    clique: result.u32(offsets.cliqueId),
  };
}

export function fabricInfo(device: NvmlDevice): FabricInfo | undefined {
  const offsets = STRUCTS.nvmlGpuFabricInfo_v3_t;
  for (const [variant, version] of VERSIONS.entries()) {
    result.clear();
    result.setU32(offsets.version, version);
    if (device.call("nvmlDeviceGetGpuFabricInfoV", variant, result.bytes)) {
      const summary = result.view.getUint8(offsets.healthSummary);
      return { ...infoAt(offsets), healthMask: result.u32(offsets.healthMask), summary };
    }
    if (!UNAVAILABLE.has(device.code) && device.code !== ERROR.INVALID_ARGUMENT) return undefined;
  }
  const answered = device.call("nvmlDeviceGetGpuFabricInfo", 0, result.clear());
  return answered ? infoAt(STRUCTS.nvmlGpuFabricInfo_t) : undefined;
}
