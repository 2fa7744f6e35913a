import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/model/agent.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import { History } from "../../agent/scheduler/history.ts";
import type { Family } from "../catalog/family.ts";
import { withCurrent } from "./current.ts";
import { addEndpointRoutes } from "./endpoint-routes.ts";
import { addMetricsRoute } from "./metrics-route.ts";
import { latest, Payload } from "./payload.ts";
import { statusPage } from "./status-page.ts";

/** They answer without a password, so they say nothing about the node. */
export const PROBE_ROUTES: readonly string[] = ["/healthz", "/readyz"];

const JSON_TYPE = "application/json; charset=utf-8";
const PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

export function addRoutes(app: FastifyInstance, agent: Agent, families: readonly Family[]): void {
  const history = new History();
  agent.subscribe((snapshot) => history.add(snapshot));

  function addView(route: string, contentType: string, render: (snapshot: Snapshot) => string | Buffer): void {
    const payloadOf = latest((snapshot: Snapshot) => new Payload(contentType, render(snapshot)));
    app.get(route, (_request, reply) => {
      reply.header("x-content-type-options", "nosniff");
      if (!reply.hasHeader("content-security-policy")) reply.header("content-security-policy", PAGE_POLICY);
      return withCurrent(agent, (snapshot) => payloadOf(snapshot).answer(reply));
    });
  }

  addMetricsRoute(app, agent, families);
  addEndpointRoutes(app, agent);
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
