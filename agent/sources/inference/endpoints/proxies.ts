// Any proxy can pass an engine's metrics on, and its command line need not say so. It is known by what it answers.
import type { EndpointSample } from "../../../model/endpoint.ts";
import type { Entry } from "../discovery/survey.ts";

/** It takes close agreement to be called a proxy, and a wide difference to be called a server of its own again. */
const JOIN_SLACK_MS = 200;
const PART_SLACK_MS = 5000;
/** Readings further apart than this cannot part two endpoints, because any amount of work may lie between them. */
const SAME_MOMENT_MS = 1000;
/** Before it is known how fast counters move, they may differ by this part of their value. */
const FIRST_TOLERANCE = 0.02;
/** Python's client notes when it made each counter, to a fraction of a microsecond. */
const CREATED = /_created(?:\{[^\n]*\})? (1\.\d{13,}e\+09|\d{10}\.\d{4,})/;

/** Replicas can have the very same counters once by chance, but not at this many different counts. */
const MATCHES_OF_ONE_SERVER = 3;

/** An endpoint that is being read. */
export interface Watched {
  readonly entry: Entry | undefined;
  current(): EndpointSample | undefined;
}

interface Trace {
  sample: EndpointSample;
  /** Its engines, models and ranks. */
  rows: string;
  /** What two readings of one server have in common, and those of two replicas do not. */
  fingerprint?: string;
  /** The sum of its requests and tokens, and how fast that rose since the reading before. */
  work?: number;
  workPerMs?: number;
}

/** How often two endpoints have had the very same counters, since they last differed widely. */
interface Matches {
  count: number;
  fingerprint: string;
}

/** A time that a clock gave has digits beyond the millisecond. */
function isMeasured(seconds = 0): boolean {
  return Math.abs(seconds - Number(seconds.toFixed(3))) > 1e-7;
}

/**
 * No two servers spend exactly the same time on their requests, and that sum moves only when a request ends, so two
 * readings of a busy server agree on it. Without such a sum it takes all the counters, in the middle of a request:
 * idle replicas that have only had the same probes agree on everything.
 */
function fingerprintOf({ engines }: EndpointSample): string | undefined {
  const times = engines.map(({ latency }) => latency?.e2e?.sum);
  if (times.some(isMeasured)) return times.join();
  const isWorking = engines.some(({ requestsRunning }) => requestsRunning);
  return isWorking ? JSON.stringify(engines.map(({ counters }) => counters)) : undefined;
}

function traceOf(sample: EndpointSample, before: Trace | undefined): Trace {
  const counts = sample.engines
    .flatMap(({ counters }) => [counters.requests, counters.promptTokens, counters.generatedTokens])
    .filter((count) => count !== undefined);
  const work = counts.length > 0 ? counts.reduce((sum, count) => sum + count) : undefined;
  const gain = work === undefined || before?.work === undefined ? undefined : Math.abs(work - before.work);
  const elapsedMs = sample.endpoint.at - (before?.sample.endpoint.at ?? 0);
  const workPerMs = gain === undefined || elapsedMs <= 0 ? undefined : gain / elapsedMs;
  const rows = JSON.stringify(sample.engines.map(({ engine, model, rank }) => [engine, model, rank]));
  return { sample, rows, fingerprint: fingerprintOf(sample), work, workPerMs };
}

/** Whether the counters differ by no more than they move in `slackMs` and in the time between the two readings. */
function countersAgree(a: Trace, b: Trace, slackMs: number): boolean {
  if (a.work === undefined || b.work === undefined) return true;
  const paces = [a.workPerMs, b.workPerMs].filter((pace) => pace !== undefined);
  const apartMs = Math.abs(a.sample.endpoint.at - b.sample.endpoint.at) + slackMs;
  return Math.abs(a.work - b.work) <= (paces.length > 0 ? Math.max(...paces) * apartMs : FIRST_TOLERANCE * b.work);
}

function birthOf({ sample: { body } }: Trace): string | undefined {
  const start = body?.indexOf("_created") ?? -1;
  return start < 0 ? undefined : CREATED.exec(body?.toString("latin1", start, start + 2048) ?? "")?.[1];
}

/** Two replicas of one model can have the same counters by chance, so counters that agree once prove nothing. */
function mayForward(proxy: Watched, server: Watched, proxyTrace: Trace, serverTrace: Trace, matches: number): boolean {
  const front = proxy.entry?.listener;
  const back = server.entry?.listener;
  const isOneProcess = front?.owner !== undefined && front.owner.pid === back?.owner?.pid;
  if (front?.owner?.enginePort) return isOneProcess;
  if (isOneProcess) return false;
  const isOneNetwork = front !== undefined && front.network === back?.network;
  if (front && back?.owner?.enginePort) return isOneNetwork || Boolean(serverTrace.workPerMs);
  if (isOneNetwork && front.network.container && serverTrace.work) return true;
  const birth = birthOf(serverTrace);
  if (birth !== birthOf(proxyTrace)) return false;
  return matches >= MATCHES_OF_ONE_SERVER || (birth !== undefined && Boolean(serverTrace.workPerMs));
}

/** A proxy whose engine is down fails too, which is one fault. One that the user named and that fails alone is another. */
function isNoFaultOfItsOwn(proxy: Watched, server: string, watched: readonly Watched[]): boolean {
  const own = proxy.current()?.endpoint;
  if (own?.up) return false;
  const endpoints = watched.map((one) => one.current()?.endpoint);
  return own?.origin !== "configured" || !endpoints.some((one) => one?.endpoint === server && one.up);
}

/** Finds the endpoints that only pass on another one's figures. */
export class Proxies {
  /** For each such endpoint, the label of the one that counts. */
  serverOf = new Map<Watched, string>();
  readonly #traces = new WeakMap<Watched, Trace>();
  readonly #matches = new WeakMap<Watched, WeakMap<Watched, Matches>>();

  update(watched: readonly Watched[]): void {
    const before = this.serverOf;
    this.serverOf = new Map();
    const serversByRows = new Map<string, [Watched, Trace][]>();
    // An engine's own port comes first, so that it is the one that counts.
    const isEngine = ({ entry }: Watched): number => Number(entry?.listener.owner?.enginePort !== undefined);
    for (const one of watched.toSorted((a, b) => isEngine(b) - isEngine(a))) {
      const trace = this.#traceOf(one);
      const earlier = before.get(one);
      if (!trace && earlier !== undefined && isNoFaultOfItsOwn(one, earlier, watched)) this.serverOf.set(one, earlier);
      if (!trace) continue;
      const servers = serversByRows.get(trace.rows) ?? [];
      const found = servers.find(([server, serverTrace]) => {
        const { endpoint, at } = serverTrace.sample.endpoint;
        const isComparable = Math.abs(at - trace.sample.endpoint.at) <= SAME_MOMENT_MS;
        if (endpoint === earlier) return !isComparable || countersAgree(trace, serverTrace, PART_SLACK_MS);
        const matches = this.#countMatches(one, server, trace, serverTrace);
        return countersAgree(trace, serverTrace, JOIN_SLACK_MS) && mayForward(one, server, trace, serverTrace, matches);
      });
      if (found) this.serverOf.set(one, found[1].sample.endpoint.endpoint);
      else serversByRows.set(trace.rows, [...servers, [one, trace]]);
    }
  }

  /** The count outlasts an outage of either, so that a proxy is known again at its first reading after that. */
  #countMatches(proxy: Watched, server: Watched, proxyTrace: Trace, serverTrace: Trace): number {
    const byServer = this.#matches.get(proxy) ?? new WeakMap<Watched, Matches>();
    this.#matches.set(proxy, byServer);
    if (!countersAgree(proxyTrace, serverTrace, PART_SLACK_MS)) {
      byServer.delete(server);
      return 0;
    }
    const before = byServer.get(server);
    const count = before?.count ?? 0;
    const { fingerprint } = proxyTrace;
    const isNew = fingerprint !== undefined && fingerprint !== before?.fingerprint;
    if (!isNew || fingerprint !== serverTrace.fingerprint) return count;
    byServer.set(server, { count: count + 1, fingerprint });
    return count + 1;
  }

  /** Absent for an endpoint that shows no engine. */
  #traceOf(watched: Watched): Trace | undefined {
    const sample = watched.current();
    if (!sample || sample.engines.length === 0) return undefined;
    const before = this.#traces.get(watched);
    const trace = before?.sample === sample ? before : traceOf(sample, before);
    this.#traces.set(watched, trace);
    return trace;
  }
}
