import type * as z from "zod/mini";
import { list, number, object, optional, text, word } from "./fields.ts";
import type { FindingKind, HealthAction, Severity } from "./words.ts";

export const findingSchema = object({
  kind: word<FindingKind>(),
  severity: word<Severity>(),
  uuid: optional(text),
  device: optional(text),
  endpoint: optional(text),
  /** One sentence that names the subject. */
  summary: text,
  evidence: list(text),
  advice: text,
  /** Present when the finding is a reason to drain the node. */
  action: optional(word<HealthAction>()),
  /** When its cause was first seen, in Unix milliseconds. */
  since: number,
});
/** One for each kind and subject. The subject is a device or an endpoint. */
export interface Finding extends z.infer<typeof findingSchema> {}
