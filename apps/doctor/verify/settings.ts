import { SAMPLING_SETTINGS } from "../../../agent/sampling.ts";
import { VENDORS } from "../../../agent/vendors/index.ts";

/** The flags of those tools that only a verification runs. The other vendors' tools have a source's flag already. */
export const VERIFY_SETTINGS = VENDORS.flatMap(({ reference }) => reference?.command ?? []).filter(
  (command) => !SAMPLING_SETTINGS.includes(command),
);
