/** A tab that is added here does not compile until `views/tabs.ts` says how it is drawn. */
export const TABS = ["all", "compute", "memory", "system", "engines", "workloads", "table", "health"] as const;
export type Tab = (typeof TABS)[number];
