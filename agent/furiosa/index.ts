import type { SourceGroup } from "../core/source.ts";

export const furiosa: SourceGroup = { settings: [], create: () => [] };
