import type { SourceGroup } from "../core/source.ts";

export const endpoints: SourceGroup = { settings: [], create: () => [] };
