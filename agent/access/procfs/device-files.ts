import type { VendorTraits } from "../../model/vendor-traits.ts";

function anyOf(names: readonly RegExp[]): string {
  return names.map((name) => name.source).join("|");
}

/** Matches a path that proves the process which has it open to be using an accelerator. */
export function deviceFilePattern(vendors: readonly VendorTraits[]): RegExp {
  return new RegExp(`^/dev/(?:${anyOf(vendors.map((vendor) => vendor.deviceFiles))})`);
}

/** Finds any file of a vendor's driver anywhere in a text, such as a process's list of mappings. */
export function driverFilePattern(vendors: readonly VendorTraits[]): RegExp {
  const names = vendors.flatMap(({ deviceFiles, controlFiles }) =>
    controlFiles ? [deviceFiles, controlFiles] : [deviceFiles],
  );
  return new RegExp(`/dev/(?:${anyOf(names)})`);
}
