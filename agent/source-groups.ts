import type { SourceGroup } from "./model/source.ts";
import { demoOf } from "./sources/demo/index.ts";
import { host, hostLoad } from "./sources/host/index.ts";
import { uptime } from "./sources/host/uptime.ts";
import { endpoints } from "./sources/inference/endpoints/index.ts";
import { kernelLog } from "./sources/kernel-log/index.ts";
import { kubernetes } from "./sources/kubernetes/index.ts";
import { network } from "./sources/network/index.ts";
import { pci } from "./sources/pci/index.ts";
import { processes } from "./sources/processes/index.ts";
import { state } from "./sources/state/index.ts";
import { VENDORS } from "./vendors/index.ts";

/** Everything that reads the real machine. */
export const SOURCE_GROUPS: readonly SourceGroup[] = [
  host,
  ...VENDORS.flatMap((vendor) => vendor.sources),
  kernelLog,
  pci,
  network,
  state,
  kubernetes,
  endpoints,
  processes,
];

/** Only what the verdict rests on, for a check that has to be quick. The drivers come first, as they take longest. */
export const VERDICT_GROUPS: readonly SourceGroup[] = [
  ...VENDORS.flatMap((vendor) => vendor.sources.slice(0, 1)),
  uptime,
  kernelLog,
  pci,
  network,
  state,
  kubernetes,
];

/** Only what the summary of a job rests on, so that the first reading comes soon. */
export const JOB_GROUPS: readonly SourceGroup[] = [
  hostLoad,
  ...VENDORS.flatMap((vendor) => vendor.sources),
  kernelLog,
  processes,
];

/** What stands in for all of them under `--demo`. */
export const { demo, demoVendors } = demoOf(VENDORS);
