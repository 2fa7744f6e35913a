import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/model/agent.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Family } from "../catalog/family.ts";
import { createRenderer } from "../prometheus/render.ts";
import { CONTENT_TYPES, selfMetrics } from "../prometheus/self.ts";
import type { Format } from "../prometheus/text.ts";
import { withCurrent } from "./current.ts";
import { acceptsGzip, Payload, weightOf } from "./payload.ts";

/** One format's rendering of the latest snapshot. */
class Exposition {
  readonly #render: (snapshot: Snapshot, spent?: Buffer) => Promise<Payload>;
  /** Without its promise once it is made, so that a scrape is answered in the turn in which it arrives. */
  #payload: Payload | Promise<Payload> | undefined;
  /** The last body, to write the next one over. Dead buffers would otherwise force a full collection every few seconds. */
  #spent: Buffer | undefined;
  #roundsSinceAsked = Number.POSITIVE_INFINITY;
  #askedEveryRound = false;
  #wantsGzip = false;

  constructor(families: readonly Family[], format: Format) {
    const render = createRenderer(families, format);
    const self = selfMetrics(format);
    this.#render = async (snapshot, spent) =>
      new Payload(CONTENT_TYPES[format], render(snapshot, await self(snapshot.at), spent));
  }

  ask(snapshot: Snapshot, gzip: boolean): Payload | Promise<Payload> {
    if (this.#roundsSinceAsked > 0) this.#askedEveryRound = this.#roundsSinceAsked <= 2;
    this.#roundsSinceAsked = 0;
    this.#wantsGzip = gzip;
    return this.#payload ?? this.#begin(snapshot);
  }

  /** A scraper that comes every round will want this snapshot too, so it is rendered before that scraper has to wait. */
  advance(snapshot: Snapshot): void {
    if (this.#payload instanceof Payload && !this.#payload.isInUse) this.#spent = this.#payload.bytes;
    this.#payload = undefined;
    if (++this.#roundsSinceAsked <= 2 && this.#askedEveryRound) void this.#begin(snapshot);
  }

  #begin(snapshot: Snapshot): Promise<Payload> {
    const pending = this.#render(snapshot, this.#spent);
    this.#spent = undefined;
    this.#payload = pending;
    const keep = (payload: Payload): unknown => {
      if (this.#payload === pending) this.#payload = payload;
      return this.#wantsGzip && payload.gzipped();
    };
    // A failure is left for the scrape to report.
    pending.then(keep).catch(() => {});
    return pending;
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
    expositions.prometheus.advance(snapshot);
    expositions.openmetrics.advance(snapshot);
  });
  app.get("/metrics", (request, reply) =>
    withCurrent(agent, (snapshot) => {
      const payload = expositions[formatFor(request.headers.accept)].ask(snapshot, acceptsGzip(reply));
      return payload instanceof Payload ? payload.answer(reply) : payload.then((made) => made.answer(reply));
    }),
  );
}
