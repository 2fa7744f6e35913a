import type { SourceGroup } from "../core/source.ts";

export const processes: SourceGroup = { settings: [], create: () => [] };
