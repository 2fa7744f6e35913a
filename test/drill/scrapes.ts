// Where the checks get their scrapes: from Prometheus, and from a crowd of other clients.
import { get } from "node:http";
import { connect, type Socket } from "node:net";
import { gunzipSync } from "node:zlib";
import { parseMetrics } from "../support/metrics.ts";
import { scrapeJob, startPrometheus } from "../support/prometheus.ts";
import type { Scrape } from "./checks.ts";
import type { Series } from "./truth.ts";

/** Prometheus allows no longer time-out than its interval. */
const TIMEOUT_MS = 1000;
/** The time-out that Prometheus has by default. */
const CROWD_TIMEOUT_MS = 10_000;

/** From the samples that Prometheus stored under one timestamp. It stores a repeated series once, but counts both. */
function scrapeOf(stored: Series[], start: number): Scrape {
  const isReport = ({ name }: Series) => name === "up" || name.startsWith("scrape_");
  const report = Object.fromEntries(stored.filter(isReport).map(({ name, value }) => [name, value]));
  const series = stored.filter((one) => !isReport(one));
  const tookMs = report.scrape_duration_seconds * 1000;
  const scrape = { start, end: start + tookMs + 10, series, duplicates: 0 };
  if (report.up !== 1) return { ...scrape, failure: tookMs > 0.95 * TIMEOUT_MS ? "timeout" : "error" };
  return { ...scrape, duplicates: report.scrape_samples_scraped - series.length };
}

/** Starts a Prometheus on `address`. Each call of the result gives its scrapes since the last call, in order. */
export async function prometheusScrapes(address: string) {
  const prometheus = await startPrometheus([scrapeJob(address)]);
  let lastSeconds = Date.now() / 1000 - 10;
  return async () => {
    const now = Date.now() / 1000;
    const query = `{job="accelens"}[${Math.ceil((now - lastSeconds) * 1000)}ms]`;
    const { result } = await prometheus.api("query", { query, time: `${now}` });
    const byTime = new Map<number, Series[]>();
    for (const { metric, values } of result) {
      const { __name__: name, job: _job, instance: _instance, ...labels } = metric;
      for (const [time, value] of values) {
        if (time <= lastSeconds) continue;
        if (!byTime.has(time)) byTime.set(time, []);
        byTime.get(time)!.push({ name, labels, value: Number(value) });
      }
    }
    lastSeconds = Math.max(lastSeconds, ...byTime.keys());
    const offsetMs = performance.now() - Date.now();
    return [...byTime].sort(([a], [b]) => a - b).map(([time, stored]) => scrapeOf(stored, time * 1000 + offsetMs));
  };
}

/** Compressed, as scrapers ask for it. */
function fetchBody(address: string, timeoutMs: number) {
  const options = { agent: false, headers: { "accept-encoding": "gzip" }, signal: AbortSignal.timeout(timeoutMs) };
  return new Promise<Buffer>((resolve, reject) => {
    get(`http://${address}/metrics`, options, (response) => {
      const chunks: Buffer[] = [];
      response.on("error", reject).on("data", (chunk) => chunks.push(chunk));
      response.on("end", () => (response.statusCode === 200 ? resolve(Buffer.concat(chunks)) : reject()));
    }).on("error", reject);
  });
}

const LARGE_ROUTES = ["/metrics/endpoints", "/api/v1/history", "/metrics"];
/** As many as the agent lets one connection have waiting. */
const REQUESTS_PER_READER = 4;

/**
 * Adds a client five times a second that asks for a large route several times over, and reads nothing. Returns
 * the function that ends them all.
 */
export function slowReaders(address: string) {
  const { hostname, port } = new URL(`http://${address}`);
  const sockets: Socket[] = [];
  const timer = setInterval(() => {
    const route = LARGE_ROUTES[sockets.length % LARGE_ROUTES.length];
    // Being cut off is what should happen to them.
    const socket = connect(Number(port), hostname).on("error", () => {});
    socket.pause().write(`GET ${route} HTTP/1.1\r\nHost: ${address}\r\n\r\n`.repeat(REQUESTS_PER_READER));
    sockets.push(socket);
  }, 200);
  return () => {
    clearInterval(timer);
    for (const socket of sockets) socket.destroy();
  };
}

/** One scrape for each of `clients` connections, all at once. Those with the same body are the same object. */
export async function crowdScrapes(address: string, clients: number, patienceMs: number): Promise<Scrape[]> {
  const start = performance.now();
  const distinct: { body: Buffer; scrape: Scrape }[] = [];
  const scrape = async (): Promise<Scrape> => {
    try {
      const body = await fetchBody(address, CROWD_TIMEOUT_MS + patienceMs);
      const known = distinct.find((one) => one.body.equals(body));
      if (known) return known.scrape;
      const { series, duplicates } = parseMetrics(gunzipSync(body).toString());
      distinct.push({ body, scrape: { start, end: performance.now(), series, duplicates: duplicates().length } });
      return distinct.at(-1)!.scrape;
    } catch {
      return { start, end: performance.now(), series: [], duplicates: 0, failure: "error" };
    }
  };
  return Promise.all(Array.from({ length: clients }, scrape));
}
