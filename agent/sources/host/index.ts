import { procRoot, sysRoot } from "../../model/settings.ts";
import type { SourceGroup } from "../../model/source.ts";

export const host: SourceGroup = {
  settings: [],
  async create({ setting, clock }) {
    const [{ hostSource }, { Inventory }] = await Promise.all([import("./source.ts"), import("./inventory.ts")]);
    return [hostSource({ proc: setting(procRoot), sys: setting(sysRoot) }, new Inventory(clock), clock)];
  },
};
