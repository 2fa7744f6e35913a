import { procRoot } from "../../model/settings.ts";
import type { SourceGroup } from "../../model/source.ts";

export const processes: SourceGroup = {
  settings: [],
  async create({ setting, clock }) {
    const [{ processesSource }, { viewOf }] = await Promise.all([
      import("./source.ts"),
      import("../../access/procfs/namespace.ts"),
    ]);
    const root = setting(procRoot);
    return [processesSource(root, clock, () => viewOf(root))];
  },
};
