import { option } from "../../../common/settings/setting.ts";
import { integer, listOf, oneOf } from "../../../common/settings/values.ts";
import type { SourceGroup } from "../../model/source.ts";

export const demoDevices = option({
  flag: "demo",
  placeholder: "N",
  bare: "2",
  help: "show N synthetic devices (2) instead of this machine, labelled as demo data",
  type: integer(0, 64),
});

const VENDORS = ["nvidia", "rebellions", "furiosa"] as const;
export type DemoVendor = (typeof VENDORS)[number];

export const demoVendors = option({
  flag: "demo-vendors",
  placeholder: "VENDOR,…",
  help: `whose devices --demo shows, at least one of each: ${VENDORS.join(", ")}`,
  type: listOf(oneOf(VENDORS)),
  default: "nvidia",
});

export const demo: SourceGroup = {
  settings: [demoDevices, demoVendors],
  async create({ setting, clock }) {
    const count = setting(demoDevices);
    if (count === undefined) return [];
    const { demoSource } = await import("./source.ts");
    return [demoSource(count, setting(demoVendors), clock)];
  },
};
