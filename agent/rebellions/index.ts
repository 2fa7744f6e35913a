import type { SourceGroup } from "../core/source.ts";

export const rebellions: SourceGroup = { settings: [], create: () => [] };
