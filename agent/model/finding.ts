export type * from "./schemas/finding.ts";
export { FINDING_KINDS, type FindingKind, SEVERITIES, type Severity } from "./schemas/words.ts";
