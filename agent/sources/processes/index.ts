import { deviceFilePattern } from "../../access/procfs/device-files.ts";
import { procRoot } from "../../model/settings.ts";
import type { SourceGroup } from "../../model/source.ts";

export const processes: SourceGroup = {
  settings: [],
  async create({ setting, clock, vendors }) {
    const [{ processesSource }, { viewOf }] = await Promise.all([
      import("./source.ts"),
      import("../../access/procfs/namespace.ts"),
    ]);
    const root = setting(procRoot);
    const deviceFile = deviceFilePattern(vendors);
    return [processesSource(root, deviceFile, clock, () => viewOf(root, deviceFile))];
  },
};
