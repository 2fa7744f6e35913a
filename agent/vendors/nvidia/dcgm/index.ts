import type { SourceGroup } from "../../../model/source.ts";
import { dcgmHost, dcgmLibrary, noDcgm } from "./settings.ts";

export const dcgm: SourceGroup = {
  settings: [dcgmLibrary, dcgmHost, noDcgm],
  create: async (context) => [(await import("./source.ts")).createDcgmSource(context)],
};
