import type { SourceGroup } from "./core/source.ts";
import { dcgm } from "./dcgm/index.ts";
import { endpoints } from "./endpoints/index.ts";
import { furiosa } from "./furiosa/index.ts";
import { host } from "./host/index.ts";
import { kubernetes } from "./kubernetes/index.ts";
import { nvidia } from "./nvidia/index.ts";
import { processes } from "./processes/index.ts";
import { rebellions } from "./rebellions/index.ts";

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
