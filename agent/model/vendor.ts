import type { VendorDemo } from "./demo.ts";
import type { ReferenceTool } from "./reference.ts";
import type { SourceGroup } from "./source.ts";
import type { VendorTraits } from "./vendor-traits.ts";

/** All of one vendor. Every command loads the descriptors, so they import their readers only when those are needed. */
export interface Vendor extends VendorTraits {
  /** The first lists the devices, and any others add to their readings. */
  sources: readonly SourceGroup[];
  /** What `doctor --verify` holds the readings against. Without it, the vendor's devices cannot be verified. */
  reference?: ReferenceTool;
  loadDemo(): Promise<VendorDemo>;
}
