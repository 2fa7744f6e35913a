import type * as z from "zod/mini";
import { boolean, list, number, object, optional, text, word } from "./fields.ts";

export const plainSeriesSchema = object({
  /** The name with its labels, as in `frames_total{camera="2"}`. */
  name: text,
  kind: word<"gauge" | "counter">(),
  value: number,
});
/** A plain gauge or counter of an endpoint that is no known engine. */
export interface PlainSeries extends z.infer<typeof plainSeriesSchema> {}

export const endpointSchema = object({
  /** `host:port`; unique in a snapshot. */
  endpoint: text,
  /** Without credentials or query. */
  url: text,
  origin: word<"discovered" | "configured">(),
  up: boolean,
  /** Why it is down, or what was left out of a body that was read. */
  detail: optional(text),
  fix: optional(text),
  /** `Clock.now()` at the reading: the time base for this endpoint's rates. */
  at: number,
  /** The listening process. */
  pid: optional(number),
  namespace: optional(text),
  pod: optional(text),
  malformedLines: optional(number),
  series: optional(list(plainSeriesSchema)),
});
export interface Endpoint extends z.infer<typeof endpointSchema> {}
