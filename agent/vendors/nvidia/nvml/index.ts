import type { SourceGroup } from "../../../model/source.ts";
import { nvmlLibrary } from "./settings.ts";

export const nvidia: SourceGroup = {
  settings: [nvmlLibrary],
  create: async (context) => [(await import("./source.ts")).createNvmlSource(context)],
};
