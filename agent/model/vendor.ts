import type { VendorDemo } from "./demo.ts";
import type { SourceGroup } from "./source.ts";
import type { VendorTraits } from "./vendor-traits.ts";

/** All of one vendor. Every command loads the descriptors, so they import their readers only when those are needed. */
export interface Vendor extends VendorTraits {
  sources: readonly SourceGroup[];
  loadDemo(): Promise<VendorDemo>;
}
