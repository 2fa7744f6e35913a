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

export const pickerFigureSchema = object({
  figure: word<
    | "readyServers"
    | "averageWaiting"
    | "averageKvUsage"
    | "saturation"
    | "heldRequests"
    | "serverWaiting"
    | "picks"
    | "requests"
    | "errors"
  >(),
  pool: optional(text),
  /** A model server of the pool, as the picker names it. */
  server: optional(text),
  model: optional(text),
  value: number,
});
/** One figure of llm-d's endpoint picker. It describes the requests of a pool's engines, so it is no engine itself. */
export interface PickerFigure extends z.infer<typeof pickerFigureSchema> {}

export const endpointSchema = object({
  /** `host:port`; unique in a snapshot. */
  endpoint: text,
  /** Without credentials or query. */
  url: text,
  origin: word<"discovered" | "configured">(),
  up: boolean,
  /** Why it is down, or which figures are missing while it is up. */
  detail: optional(text),
  fix: optional(text),
  /** The engine that it is or was, by its series or else by its process. It stays while the endpoint is down. */
  engine: optional(text),
  /** While it is down: the model that it served, when that was one. */
  model: optional(text),
  /** While it is down: nothing listens any more (`gone`), no answer comes in time (`silent`), or the answer is bad. */
  failure: optional(word<"gone" | "silent" | "error">()),
  /** While it is down: `Clock.now()` at its last good reading. Absent when it has never answered. */
  lastUpAt: optional(number),
  /** While it is `silent`: its process has kept using the CPU since the reading before. */
  computing: optional(boolean),
  /** It answers, but with none of its engine's figures. `detail` and `fix` say why. */
  statisticsOff: optional(boolean),
  /** A limit left out some of its models or ranks, so the engines that are listed do not do all of its work. */
  enginesLeftOut: optional(boolean),
  /** `Clock.now()` at the reading: the time base for this endpoint's rates. */
  at: number,
  /** The listening process. */
  pid: optional(number),
  /** That process is not known to be the engine. It may be a proxy, or a host such as Ray's agent. */
  indirect: optional(boolean),
  namespace: optional(text),
  pod: optional(text),
  malformedLines: optional(number),
  series: optional(list(plainSeriesSchema)),
  picker: optional(list(pickerFigureSchema)),
});
export interface Endpoint extends z.infer<typeof endpointSchema> {}
