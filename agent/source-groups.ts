import type { SourceGroup } from "./model/source.ts";
import { demoOf } from "./sources/demo/index.ts";
import { host } from "./sources/host/index.ts";
import { endpoints } from "./sources/inference/endpoints/index.ts";
import { kubernetes } from "./sources/kubernetes/index.ts";
import { processes } from "./sources/processes/index.ts";
import { VENDORS } from "./vendors/index.ts";

/** Everything that reads the real machine. */
export const SOURCE_GROUPS: readonly SourceGroup[] = [
  host,
  ...VENDORS.flatMap((vendor) => vendor.sources),
  kubernetes,
  endpoints,
  processes,
];

/** What stands in for all of them under `--demo`. */
export const { demo, demoVendors } = demoOf(VENDORS);
