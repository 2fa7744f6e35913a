import type { SourceGroup } from "../core/source.ts";

export const dcgm: SourceGroup = { settings: [], create: () => [] };
