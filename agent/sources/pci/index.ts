import { option } from "../../../common/settings/setting.ts";
import { integer } from "../../../common/settings/values.ts";
import { procRoot, sysRoot } from "../../model/settings.ts";
import type { SourceGroup } from "../../model/source.ts";

export const expectDevices = option({
  flag: "expect-devices",
  placeholder: "N",
  help: "how many devices the agent should see; without it, what the PCI bus, the kubelet and the stored state say",
  type: integer(0, 1024),
});

export const pci: SourceGroup = {
  settings: [expectDevices],
  async create(context) {
    const { setting } = context;
    const { pciSource } = await import("./source.ts");
    return [pciSource(context, { sys: setting(sysRoot), proc: setting(procRoot), root: "/" }, process.env)];
  },
};
