// Which GPUs are read through DCGM, and with which library.

import type { Settings } from "../../../../common/settings/setting.ts";
import { findLibraries, LIBRARY_FOLDERS } from "../../../access/driver/library-search.ts";
import type { Device } from "../../../model/device.ts";
import type { Problem } from "./problems.ts";
import type { WantedGpu } from "./protocol.ts";
import { dcgmLibrary } from "./settings.ts";

const LIBRARY_NAMES = ["libdcgm.so.4", "libdcgm.so.3"];

/** Where libdcgm is now, best first. */
export function dcgmLibraries(setting: Settings): string[] {
  const chosen = setting(dcgmLibrary);
  return chosen ? [chosen] : findLibraries(LIBRARY_NAMES, LIBRARY_FOLDERS);
}

/** Cards for which it would be wrong to load DCGM, or to advise installing it. */
export function beyondDcgm({ model = "", architecture = "" }: Device): Problem | undefined {
  if (/geforce/i.test(model)) return { kind: "geforce" };
  return /^(kepler|maxwell|pascal)$/i.test(architecture) ? { kind: "unsupported" } : undefined;
}

export function needsDcgm(device: Device): boolean {
  return device.vendor === "nvidia" && device.up && device.laneSource === "none" && !beyondDcgm(device);
}

export function wantedGpu({ uuid, model, partitions = [] }: Device): WantedGpu {
  return { uuid, model, partitions: partitions.map(({ partition }) => partition) };
}
