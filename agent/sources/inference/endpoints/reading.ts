import { counted } from "../../../../common/text/format.ts";
import type { PlainSeries } from "../../../model/endpoint.ts";
import type { EngineReading } from "../../../model/engine.ts";
import { readEngines } from "../engines/read.ts";
import { MAX_PLAIN_SERIES, readPlainSeries } from "../exposition/plain.ts";
import { type Answer, Refusal } from "./client.ts";

export interface Reading {
  body: Buffer;
  engines: EngineReading[];
  series?: PlainSeries[];
  malformedLines: number;
  /** What was left out. */
  detail?: string;
}

/** What an answer says, or a `Refusal` when it is no metrics. Where none are `expected`, it takes more to convince. */
export async function readingOf({ body, contentType }: Answer, expected: boolean): Promise<Reading> {
  // The content type proves little: Flask and Express call any text HTML.
  if (/^(?:\xef\xbb\xbf)?\s*</.test(body.toString("latin1", 0, 256))) {
    throw new Refusal("its answer is HTML, not metrics", "FORMAT");
  }
  const { engines, series, malformed, leftOut } = await readEngines(body);
  const isBinary = malformed > series && body.includes(0);
  if (isBinary) throw new Refusal("its answer is binary, not metrics", "FORMAT");
  const isEmpty = series + malformed === 0;
  const isDeclared = /version=0\.0\.4|openmetrics/.test(contentType);
  // An engine can have nothing to report before its first request.
  const convinces = isEmpty ? expected || isDeclared : series > (expected || isDeclared ? 0 : malformed);
  if (!convinces) throw new Refusal("its answer is not Prometheus text", "FORMAT");

  const plain = engines.length === 0 ? await readPlainSeries(body) : undefined;
  const omissions = [
    malformed > 0 && `${counted(malformed, "malformed line")} skipped`,
    leftOut,
    plain?.truncated && `the snapshot holds its first ${MAX_PLAIN_SERIES} gauges and counters`,
  ];
  return {
    body,
    engines,
    series: plain?.series,
    malformedLines: malformed,
    detail: omissions.filter(Boolean).join("; ") || undefined,
  };
}

/** What the user can do about a refusal. `enable` is what makes this engine serve metrics. */
export function fixFor({ code }: Refusal, url: string, enable: string | undefined): string | undefined {
  if (code === 401 || code === 403) return `Give it a valid token: --endpoint ${url} --endpoint-token-file FILE.`;
  if (code === 404 || code === 501 || code === "FORMAT") {
    if (enable) return `To get its metrics, ${enable}.`;
    return "Check the path, and that metrics are on (--metrics for llama.cpp, --enable-metrics for SGLang).";
  }
  if (typeof code === "number" && code >= 300 && code < 400) {
    return "Redirects are not followed: name the final URL with --endpoint.";
  }
  if (typeof code === "number" && code >= 500) return "It may still be loading, and is tried again.";
  if (code === "CERT") return "Give its CA with --endpoint-ca-file, and use a host name that its certificate has.";
  if (code === "TOKEN") return "Check the file that --endpoint-token-file names.";
  if (code === "EPROTO") return "Use http:// in --endpoint.";
  if (code === "LARGE") return "Scrape it with Prometheus directly, or have it report fewer series.";
  if (code === "LATE") return "Check whether it is stuck or overloaded, and whether a network policy blocks the agent.";
  return "Check that it is running, and that the address and scheme are right.";
}
