import { option } from "../../../common/settings/setting.ts";
import { path } from "../../../common/settings/values.ts";
import { toolGroup } from "../../access/tools/group.ts";
import type { Vendor } from "../../model/vendor.ts";
import { findCores } from "./kubernetes.ts";

const smi = toolGroup({
  name: "furiosa",
  command: option({
    flag: "furiosa-command",
    placeholder: "PATH",
    help: "furiosa-smi or furiosactl, for FuriosaAI NPUs; found by itself when left out",
    type: path,
  }),
  programs: ["furiosa-smi", "furiosactl"],
  folders: ["/usr/bin", "/usr/local/bin", "/host/usr/bin"],
  install: "With FuriosaAI NPUs, install the package furiosa-smi, or furiosa-toolkit for Warboy.",
  load: async () => (await import("./reader.ts")).furiosaReader,
});

export const furiosa: Vendor = {
  name: "furiosa",
  title: "FuriosaAI",
  // An RNGD's files are in the folder rngd, and a Warboy's start with npuN.
  deviceFiles: /rngd|npu\d/,
  pci: { vendorId: "0x1ed2", classes: ["0x1200"] },
  kubernetes: { domains: ["furiosa.ai"], findPart: findCores },
  laneSources: [],
  masking: {
    publicWords: ["npu", "pe", "rngd", "warboy"],
    processCommands: ["ps", "top"],
    processFields: ["devname", "npu", "npucore"],
    processLine: /^(\d{4}-[\dT:.Z+-]+ +)(\d+)( +npu[\dpe-]+(?: +[\d.]+){1,3} +)(.*)$/s,
  },
  sources: [smi],
  reference: {
    command: smi.tool.command,
    programs: smi.tool.programs,
    folders: smi.tool.folders,
    load: async () => (await import("./reference.ts")).readFuriosaSmi,
  },
  loadDemo: async () => (await import("./demo.ts")).furiosaDemo,
};
