// Runs that are made by arithmetic, so that the right answer to each is known before it is analyzed.
import { analyze } from "../../../../apps/lab/analyze/analysis.ts";
import type { Manifest, Turn } from "../../../../apps/lab/results/manifest.ts";
import type { RequestRow } from "../../../../apps/lab/results/rows.ts";
import type { RunData } from "../../../../apps/lab/results/run-data.ts";
import { aRow } from "../../../support/probe.ts";

type Fields = Partial<RequestRow>;

/** 21 requests. Their latencies are spread over ±1%, in no order, and have exactly the given medians. */
export function aStep(experiment: string, step: string, fields: Fields | ((index: number) => Fields) = {}) {
  return Array.from({ length: 21 }, (_, index) => {
    const own = typeof fields === "function" ? fields(index) : fields;
    const row = aRow({ id: index + 1, experiment, step, ...own });
    if (row.outcome !== "ok") return row;
    const spread = 1 + (((index * 8) % 21) - 10) / 1000;
    const { ttftMs = 100, tpotMs = 10, e2eMs = 500 } = own;
    return { ...row, ttftMs: ttftMs * spread, tpotMs: tpotMs * spread, e2eMs: e2eMs * spread };
  });
}

export const lone = (fields: Parameters<typeof aStep>[2] = {}) => aStep("latency", "one at a time", fields);

/** A rate at which every request is served at once, or at which every one fails. */
export function aRate(target: string, level: number, fields: Fields = {}) {
  return aStep("saturation", `rate ${level}`, { target, level, ...fields });
}

/** Arrivals at `level` a second, at a server that finishes `capacity` a second in their order. */
export function anOverload(level: number, capacity: number, fields: Fields = {}) {
  return Array.from({ length: 600 }, (_, index) => {
    const scheduledMs = (1000 * index) / level;
    const endedMs = (1000 * (index + 1)) / capacity;
    const e2eMs = endedMs - scheduledMs;
    const times = { scheduledMs, sentMs: scheduledMs, endedMs, e2eMs, ttftMs: e2eMs };
    return aRow({ id: index, experiment: "saturation", step: `rate ${level}`, level, ...times, ...fields });
  });
}

/** `level` open streams that together generate `tokensPerSecond`, in replies of 100 tokens. */
export function streams(level: number, tokensPerSecond: number, fields: Fields = {}) {
  const replyMs = (1000 * 100 * level) / tokensPerSecond;
  return Array.from({ length: 20 * level }, (_, index) => {
    const sentMs = Math.floor(index / level) * replyMs;
    const times = { scheduledMs: sentMs, sentMs, endedMs: sentMs + replyMs, ttftMs: 0, tpotMs: replyMs / 100 };
    const place = { experiment: "throughput", step: `concurrency ${level}`, level };
    return aRow({ id: index, ...place, ...times, outputTokens: 100, ...fields });
  });
}

/** The turn in which `rows` were sent, with these devices and engines. */
export function aTurn([row]: RequestRow[], devices: object[] = [], engines: object[] = [], more = {}): Turn {
  return {
    experiment: row.experiment,
    step: row.step,
    target: row.target,
    round: 1,
    startMs: 0,
    endMs: 1000,
    shared: false,
    interrupted: false,
    telemetry: {
      scope: "engine",
      synthetic: false,
      findings: [],
      devices: devices.map((device, index) => ({ id: `gpu${index}`, lanes: {}, throttled: {}, ...device })),
      engines: engines.map((engine, index) => ({
        id: `${index}`,
        engine: "vllm",
        devices: [`gpu${index}`],
        ...engine,
      })),
      ...more,
    },
  };
}

export function aRun(steps: RequestRow[][], manifest: Partial<Manifest> = {}): RunData {
  return {
    path: "run",
    rows: steps.flat(),
    manifest: {
      version: 1,
      state: "complete",
      simulated: false,
      startedAt: "2026-01-01T00:00:00Z",
      durationSeconds: 1,
      versions: {},
      seed: 1,
      settings: {},
      targets: [],
      hardware: [],
      rows: {},
      notes: [],
      turns: [],
      ...manifest,
    },
  };
}

export function analysisOf(steps: RequestRow[][], manifest: Partial<Manifest> = {}) {
  return analyze(aRun(steps, manifest)).runs[0];
}

/** The sentences without their intervals, which the system tests compare with SciPy's. */
export function withoutIntervals(sentences: readonly string[]) {
  return sentences.map((sentence) => sentence.replace(/ \([-\d.,?]+ to [-\d.,?]+\)/g, ""));
}

export function answersOf(steps: RequestRow[][], manifest: Partial<Manifest> = {}) {
  return withoutIntervals(analysisOf(steps, manifest).experiments[0].answers);
}
