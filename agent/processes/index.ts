import type { SourceGroup } from "../core/source.ts";
import { procRoot } from "../settings/common.ts";

export const processes: SourceGroup = {
  settings: [],
  async create({ setting, clock }) {
    const [{ processesSource }, { viewOf }] = await Promise.all([import("./source.ts"), import("./namespace.ts")]);
    const root = setting(procRoot);
    return [processesSource(root, clock, () => viewOf(root))];
  },
};
