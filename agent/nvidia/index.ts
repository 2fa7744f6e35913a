import type { SourceGroup } from "../core/source.ts";

export const nvidia: SourceGroup = { settings: [], create: () => [] };
