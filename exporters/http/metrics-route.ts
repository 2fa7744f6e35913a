import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/model/agent.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Family } from "../catalog/family.ts";
import { FirstScrapes } from "../prometheus/first-scrape.ts";
import { createRenderer } from "../prometheus/render.ts";
import { CONTENT_TYPES, selfMetrics } from "../prometheus/self.ts";
import type { Format } from "../prometheus/text.ts";
import { currentSnapshot } from "./current.ts";
import { formatFor } from "./negotiation.ts";
import type { Outbox } from "./outbox.ts";
import { oncePerKey, Payload } from "./payload.ts";

/** Renders a snapshot when the first scraper asks for it, and gives later ones the same bytes. */
function exposition(
  families: readonly Family[],
  format: Format,
  firstScrapes: FirstScrapes,
): (snapshot: Snapshot) => Promise<Payload> {
  const render = createRenderer(families, format);
  const ownSeries = selfMetrics(format);
  return oncePerKey(async (snapshot: Snapshot) => {
    return new Payload(CONTENT_TYPES[format], render(firstScrapes.prepare(snapshot), await ownSeries(snapshot.at)));
  });
}

export function addMetricsRoute(app: FastifyInstance, agent: Agent, families: readonly Family[], outbox: Outbox): void {
  const firstScrapes = new FirstScrapes();
  const expositions = {
    prometheus: exposition(families, "prometheus", firstScrapes),
    openmetrics: exposition(families, "openmetrics", firstScrapes),
  };
  app.get("/metrics", async (request, reply) => {
    const snapshot = await currentSnapshot(agent);
    const payload = await expositions[formatFor(request)](snapshot);
    firstScrapes.noteScrape(`${request.ip} ${request.headers["user-agent"]}`, snapshot);
    return payload.answer(reply, outbox);
  });
}
