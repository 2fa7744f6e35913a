import { sysRoot } from "../../model/settings.ts";
import type { SourceGroup } from "../../model/source.ts";

export const network: SourceGroup = {
  settings: [],
  create: async ({ setting }) => [(await import("./source.ts")).networkSource(setting(sysRoot))],
};
