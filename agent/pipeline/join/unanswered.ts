import type { EndpointSample } from "../../model/endpoint.ts";
import type { Directory } from "./naming.ts";

/**
 * An engine goes on working while its metrics cannot be read, and its token counter includes that work when it answers
 * again. Its energy has to include it too, so its last good sample stands in for as long as its process is the same.
 * The returned function gives the stand-ins of one round.
 */
export function standInKeeper(): (samples: readonly EndpointSample[], directory: Directory) => EndpointSample[] {
  let lastGood = new Map<string, EndpointSample>();

  return (samples, { identities }) => {
    const kept = new Map<string, EndpointSample>();
    const standIns: EndpointSample[] = [];
    for (const sample of samples) {
      const { endpoint, up, pid, failure } = sample.endpoint;
      const last = lastGood.get(endpoint);
      const hasEnded = failure === "gone" && (pid === undefined || !identities.has(pid));
      if (up) kept.set(endpoint, sample);
      else if (last && last.endpoint.pid === pid && !hasEnded) {
        kept.set(endpoint, last);
        standIns.push(last);
      }
    }
    lastGood = kept;
    return standIns;
  };
}
