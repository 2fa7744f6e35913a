import type { SourceGroup } from "../core/source.ts";
import { option } from "../settings/setting.ts";
import { integer } from "../settings/values.ts";

export const demoDevices = option({
  flag: "demo",
  placeholder: "N",
  bare: "2",
  help: "show N synthetic devices (2) instead of this machine, labelled as demo data",
  type: integer(0, 64),
});

export const demo: SourceGroup = { settings: [demoDevices], create: () => [] };
