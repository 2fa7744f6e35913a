import type { Vendor } from "../model/vendor.ts";
import { furiosa } from "./furiosa/index.ts";
import { nvidia } from "./nvidia/index.ts";
import { rebellions } from "./rebellions/index.ts";

/** The registry. A new vendor is one more entry. */
export const VENDORS: readonly Vendor[] = [nvidia, rebellions, furiosa];

/** `undefined` for a vendor that only a newer agent knows. */
export function vendorNamed(name: string): Vendor | undefined {
  return VENDORS.find((vendor) => vendor.name === name);
}
