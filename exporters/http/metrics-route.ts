import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/core/feed.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Family } from "../catalog/family.ts";
import { type Format, renderFamilies } from "../prometheus/render.ts";
import { CONTENT_TYPES, selfRegistry } from "../prometheus/self.ts";
import { withCurrent } from "./current.ts";
import { acceptsGzip, latest, Payload, weightOf } from "./payload.ts";

/** One format's rendering of the latest snapshot. */
class Exposition {
  readonly #payloadOf: (snapshot: Snapshot) => Promise<Payload>;
  #roundsSinceAsked = Number.POSITIVE_INFINITY;
  #askedEveryRound = false;
  #wantsGzip = false;

  constructor(families: readonly Family[], format: Format) {
    const self = selfRegistry(format);
    this.#payloadOf = latest(
      async (snapshot) =>
        new Payload(CONTENT_TYPES[format], renderFamilies(families, snapshot, format) + (await self.metrics())),
    );
  }

  ask(snapshot: Snapshot, gzip: boolean): Promise<Payload> {
    if (this.#roundsSinceAsked > 0) this.#askedEveryRound = this.#roundsSinceAsked <= 2;
    this.#roundsSinceAsked = 0;
    this.#wantsGzip = gzip;
    return this.#payloadOf(snapshot);
  }

  /** A scraper that comes every round will want this one too, so it is rendered before that scraper has to wait. */
  prepare(snapshot: Snapshot): void {
    if (++this.#roundsSinceAsked > 2 || !this.#askedEveryRound) return;
    this.#payloadOf(snapshot)
      .then((payload) => (this.#wantsGzip ? payload.gzipped() : undefined))
      .catch(() => {}); // The scrape gets the same error.
  }
}

function formatFor(accept: string | undefined): Format {
  const weight = weightOf("application/openmetrics-text", accept);
  return weight > 0 && weight >= weightOf("text/plain", accept) ? "openmetrics" : "prometheus";
}

export function addMetricsRoute(app: FastifyInstance, agent: Agent, families: readonly Family[]): void {
  const expositions = {
    prometheus: new Exposition(families, "prometheus"),
    openmetrics: new Exposition(families, "openmetrics"),
  };
  agent.subscribe((snapshot) => {
    expositions.prometheus.prepare(snapshot);
    expositions.openmetrics.prepare(snapshot);
  });
  app.get("/metrics", (request, reply) =>
    withCurrent(agent, async (snapshot) => {
      const payload = await expositions[formatFor(request.headers.accept)].ask(snapshot, acceptsGzip(reply));
      return payload.answer(reply);
    }),
  );
}
