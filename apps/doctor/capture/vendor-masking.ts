// The masking traits of all vendors together. A host can have several vendors' tools, and their messages mix.
import { VENDORS } from "../../../agent/vendors/index.ts";

export const PUBLIC_WORDS = new Set(VENDORS.flatMap(({ name, masking }) => [name, ...masking.publicWords]));
export const PROCESS_COMMANDS = new Set(VENDORS.flatMap(({ masking }) => masking.processCommands ?? []));
export const PROCESS_FIELDS = new Set(VENDORS.flatMap(({ masking }) => masking.processFields ?? []));
export const PROCESS_LINES = VENDORS.flatMap(({ masking }) => masking.processLine ?? []);
export const PROCESS_ATTRIBUTES = new Set(VENDORS.flatMap(({ masking }) => masking.processAttributes ?? []));
