import type { SourceGroup } from "../core/source.ts";

export const kubernetes: SourceGroup = { settings: [], create: () => [] };
