import { option } from "../../../common/settings/setting.ts";
import { path } from "../../../common/settings/values.ts";
import { toolVendor } from "../../access/tools/vendor.ts";
import type { SourceGroup } from "../../model/source.ts";

export const furiosa: SourceGroup = toolVendor({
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
