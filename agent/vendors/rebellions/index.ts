import { option } from "../../../common/settings/setting.ts";
import { path } from "../../../common/settings/values.ts";
import { toolVendor } from "../../access/tools/vendor.ts";
import type { SourceGroup } from "../../model/source.ts";

export const rebellions: SourceGroup = toolVendor({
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
