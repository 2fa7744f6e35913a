import type { SourceGroup } from "../core/source.ts";

export const host: SourceGroup = { settings: [], create: () => [] };
