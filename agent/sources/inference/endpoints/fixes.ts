import type { Refusal } from "./readers/client.ts";

/** What the user can do about a refusal. `enable` is what makes this engine serve metrics. */
export function fixFor({ code }: Refusal, url: string, enable: string | undefined): string | undefined {
  if (code === 401 || code === 403) return `Give it a valid token: --endpoint ${url} --endpoint-token-file FILE.`;
  if (code === "LLAMA_METRICS_OFF") return "To get its metrics, start llama-server with --metrics.";
  if (code === 404 || code === 501 || code === "FORMAT") {
    if (enable) return `To get its metrics, ${enable}.`;
    return "Check the path, and that metrics are on (--metrics for llama.cpp, --enable-metrics for SGLang).";
  }
  if (typeof code === "number" && code >= 300 && code < 400) {
    return "Only one redirect is followed, on the same host and port: name the final URL with --endpoint.";
  }
  if (typeof code === "number" && code >= 500) return "It may still be loading, and is tried again.";
  if (code === "GONE") return "Check its log, and the kernel's for an out-of-memory kill.";
  if (code === "CERT") return "Give its CA with --endpoint-ca-file, and use a host name that its certificate has.";
  if (code === "TOKEN") return "Check the file that --endpoint-token-file names.";
  if (code === "EPROTO") return "Use http:// in --endpoint.";
  if (code === "LARGE") return "Scrape it with Prometheus directly, or have it report fewer series.";
  if (code === "LATE") return "Check whether it is stuck or overloaded, and whether a network policy blocks the agent.";
  return "Check that it is running, and that the address and scheme are right.";
}
