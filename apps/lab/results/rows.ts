/** Each way in which a request can fail, in words. */
export const FAILURES = {
  rate_limited: "rate limited",
  refused: "refused",
  context_length: "past the context length",
  server_error: "server error",
  unreachable: "unreachable",
  timeout: "timed out",
  cut_short: "cut short",
  bad_reply: "unreadable reply",
  probe_limit: "not sent: the probe was at its limit",
} as const;
export type Failure = keyof typeof FAILURES;
export type Outcome = "ok" | Failure;

/** Only `measure` rows enter the statistics. `background` rows are the load that a step is measured under. */
export const PHASES = ["warmup", "measure", "background"] as const;
export type Phase = (typeof PHASES)[number];

/** One request. Times are milliseconds; the first three count from the start of the run. */
export interface RequestRow {
  id: number;
  experiment: string;
  target: string;
  step: string;
  /** The figure that the step varies: concurrency, rate, length or delay. */
  level?: number;
  round: number;
  phase: Phase;
  /** The request's class within a mix. */
  kind?: string;
  scheduledMs: number;
  sentMs: number;
  endedMs: number;
  /** The three latencies are missing on a failure, which must never pass for a fast request. */
  ttftMs?: number;
  tpotMs?: number;
  e2eMs?: number;
  promptTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  outcome: Outcome;
  httpStatus?: number;
  detail?: string;
}

/** The CSV columns, in the order in which they are written. */
export const COLUMNS = {
  id: "id",
  experiment: "experiment",
  target: "target",
  step: "step",
  level: "level",
  round: "round",
  phase: "phase",
  kind: "kind",
  scheduledMs: "scheduled_ms",
  sentMs: "sent_ms",
  endedMs: "ended_ms",
  ttftMs: "ttft_ms",
  tpotMs: "tpot_ms",
  e2eMs: "e2e_ms",
  promptTokens: "prompt_tokens",
  outputTokens: "output_tokens",
  cachedTokens: "cached_tokens",
  outcome: "outcome",
  httpStatus: "http_status",
  detail: "detail",
} as const satisfies Record<keyof RequestRow, string>;

export const MANIFEST_FILE = "manifest.json";
export const REPORT_FILE = "report.html";

/** The version of the manifest and of the CSV files beside it. It rises when a field changes meaning or goes away. */
export const RESULTS_VERSION = 1;

export function rounded(value: number, decimals: number): number {
  return Number(value.toFixed(decimals));
}
