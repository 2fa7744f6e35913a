import type { SourceGroup } from "./model/source.ts";
import { host } from "./sources/host/index.ts";
import { endpoints } from "./sources/inference/endpoints/index.ts";
import { kubernetes } from "./sources/kubernetes/index.ts";
import { processes } from "./sources/processes/index.ts";
import { furiosa } from "./vendors/furiosa/index.ts";
import { dcgm } from "./vendors/nvidia/dcgm/index.ts";
import { nvidia } from "./vendors/nvidia/nvml/index.ts";
import { rebellions } from "./vendors/rebellions/index.ts";

/** Everything that reads the real machine. A new vendor is one more entry. */
export const SOURCE_GROUPS: readonly SourceGroup[] = [
  host,
  nvidia,
  dcgm,
  rebellions,
  furiosa,
  kubernetes,
  endpoints,
  processes,
];
