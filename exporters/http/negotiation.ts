import type { FastifyRequest } from "fastify";
import Negotiator from "negotiator";
import type { Format } from "../prometheus/text.ts";

const OPENMETRICS = "application/openmetrics-text";
const TEXT = "text/plain";

export function acceptsGzip(request: FastifyRequest): boolean {
  return new Negotiator(request).encoding(["gzip"]) !== undefined;
}

/** OpenMetrics goes only to a client that names it, and that likes it better than the text format. */
export function formatFor(request: FastifyRequest): Format {
  // Scrapers add parameters such as `version` and `escaping`, with which no offer of ours would match. The list of
  // what the client accepts comes without them, best first.
  const accepted = new Negotiator(request).mediaTypes().map((type) => type.toLowerCase());
  const best = accepted.find((type) => type === OPENMETRICS || type === TEXT);
  return best === OPENMETRICS ? "openmetrics" : "prometheus";
}
