import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/model/agent.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import { History } from "../../agent/scheduler/history.ts";
import type { Family } from "../catalog/family.ts";
import { currentSnapshot } from "./current.ts";
import { addEndpointRoutes } from "./endpoint-routes.ts";
import { addMetricsRoute } from "./metrics-route.ts";
import { BULK_BYTES_IN_FLIGHT, METRICS_BYTES_IN_FLIGHT, Outbox } from "./outbox.ts";
import { oncePerKey, Payload } from "./payload.ts";
import { statusPage } from "./status-page.ts";

/** They answer without a password, so they say nothing about the node. */
export const HEALTH_ROUTES: readonly string[] = ["/healthz", "/readyz"];

const JSON_TYPE = "application/json; charset=utf-8";
const PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

export function addRoutes(app: FastifyInstance, agent: Agent, families: readonly Family[]): void {
  const history = new History();
  agent.subscribe((snapshot) => history.add(snapshot));

  // `/metrics` has a budget of its own, so that no reader of another route can disturb a scrape.
  const metricsOutbox = new Outbox(METRICS_BYTES_IN_FLIGHT);
  const bulkOutbox = new Outbox(BULK_BYTES_IN_FLIGHT);

  function addView(route: string, contentType: string, render: (snapshot: Snapshot) => string | Buffer): void {
    const payloadOf = oncePerKey((snapshot: Snapshot) => new Payload(contentType, render(snapshot)));
    app.get(route, async (_request, reply) => {
      reply.header("x-content-type-options", "nosniff");
      if (!reply.hasHeader("content-security-policy")) reply.header("content-security-policy", PAGE_POLICY);
      return payloadOf(await currentSnapshot(agent)).answer(reply, bulkOutbox);
    });
  }

  addMetricsRoute(app, agent, families, metricsOutbox);
  addEndpointRoutes(app, agent, bulkOutbox);
  addView("/", "text/html; charset=utf-8", statusPage);
  addView("/api/v1/snapshot", JSON_TYPE, (snapshot) => JSON.stringify(snapshot));
  addView("/api/v1/history", JSON_TYPE, () => history.json());

  app.get("/healthz", () => "ok\n");
  app.get("/readyz", (_request, reply) => {
    reply.code(agent.ready() ? 200 : 503);
    return agent.ready() ? "ok\n" : "starting\n";
  });
  app.setNotFoundHandler((_request, reply) => {
    reply.code(404).send("not found\n");
  });
}
