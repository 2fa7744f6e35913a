import { option } from "../../../common/settings/setting.ts";
import { path } from "../../../common/settings/values.ts";
import { toolGroup } from "../../access/tools/group.ts";
import type { Vendor } from "../../model/vendor.ts";

const smi = toolGroup({
  name: "rebellions",
  command: option({
    flag: "rbln-command",
    placeholder: "PATH",
    help: "rbln-smi or rbln-stat, for Rebellions NPUs; found by itself when left out",
    type: path,
  }),
  programs: ["rbln-smi", "rbln-stat"],
  // The last three are where a driver container, or a mount of the host, puts them.
  folders: ["/usr/bin", "/usr/local/bin", "/run/rbln/driver/usr/bin", "/host/usr/bin", "/host/driver/usr/bin"],
  install: "With Rebellions NPUs, install their driver, which brings rbln-smi.",
  load: async () => (await import("./reader.ts")).rebellionsReader,
});

export const rebellions: Vendor = {
  name: "rebellions",
  title: "Rebellions",
  // There is one rblnN for each die, and one rsdN for each group of dies.
  deviceFiles: /rbln\d|rsd\d/,
  pci: { vendorId: "0x1eff", classes: ["0x1200"] },
  kubernetes: { domains: ["rebellions.ai"] },
  laneSources: [],
  masking: {
    publicWords: ["npu", "rbln", "atom"],
    processFields: ["npu", "ctx", "ctxid", "groupid", "priority", "ptid", "memalloc", "utilinfo"],
    processAttributes: ["ctx_info"],
  },
  sources: [smi],
  reference: {
    command: smi.tool.command,
    programs: smi.tool.programs,
    folders: smi.tool.folders,
    load: async () => (await import("./reference.ts")).readRblnSmi,
  },
  loadDemo: async () => (await import("./demo.ts")).rebellionsDemo,
};
