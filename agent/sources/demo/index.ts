import { option, type Setting, toggle } from "../../../common/settings/setting.ts";
import { integer, listOf, oneOf } from "../../../common/settings/values.ts";
import type { SourceGroup } from "../../model/source.ts";
import type { Vendor } from "../../model/vendor.ts";

export const demoDevices = option({
  flag: "demo",
  placeholder: "N",
  bare: "2",
  help: "show N synthetic devices (2) instead of this machine, labelled as demo data",
  type: integer(0, 64),
});

export const demoSick = toggle({
  flag: "demo-sick",
  help: "give the --demo node faults that call for a drain, and engines in trouble",
});

/** The demo of these vendors, and the flag that chooses among them. The first is shown when the flag is left out. */
export function demoOf(vendors: readonly Vendor[]): { demo: SourceGroup; demoVendors: Setting<string[]> } {
  const names = vendors.map((vendor) => vendor.name);
  const demoVendors = option({
    flag: "demo-vendors",
    placeholder: "VENDOR,…",
    help: `whose devices --demo shows, at least one of each: ${names.join(", ")}`,
    type: listOf(oneOf(names)),
    default: names[0] ?? "",
  });
  const demo: SourceGroup = {
    settings: [demoDevices, demoVendors, demoSick],
    async create({ setting, clock }) {
      const count = setting(demoDevices);
      if (count === undefined) return [];
      const chosen = vendors.filter((vendor) => setting(demoVendors).includes(vendor.name));
      const { demoSource, loadDemos } = await import("./source.ts");
      return [demoSource(count, await loadDemos(chosen), clock, setting(demoSick))];
    },
  };
  return { demo, demoVendors };
}
