import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/model/agent.ts";
import type { EndpointSample } from "../../agent/model/endpoint.ts";
import { currentSnapshot } from "./current.ts";
import type { Outbox } from "./outbox.ts";
import { oncePerKey, Payload } from "./payload.ts";
import { StatusError } from "./status-error.ts";

const TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8";

async function render(samples: readonly EndpointSample[], labelled: boolean): Promise<Payload> {
  const { combine } = await import("../prometheus/endpoints/combine.ts");
  return new Payload(TEXT_FORMAT, await combine(samples, labelled));
}

/** `/metrics/endpoints` and `/api/v1/targets`. */
export function addEndpointRoutes(app: FastifyInstance, agent: Agent, outbox: Outbox): void {
  const renderAll = oncePerKey((samples: EndpointSample[]) => render(samples, true));
  const renderOne = oncePerKey((sample: EndpointSample) => render([sample], false));

  function payloadFor(wanted: unknown): Promise<Payload> {
    const { endpoints } = agent.facts();
    if (wanted === undefined) return renderAll(endpoints);
    const sample = endpoints.find(({ endpoint }) => endpoint.endpoint === wanted);
    if (!sample) throw new StatusError(404, "no such endpoint is watched");
    if (!sample.body) throw new StatusError(503, sample.endpoint.detail ?? "its series are not kept");
    return renderOne(sample);
  }

  // Rendering large endpoints takes several times their size, and can outlast a round. So a request joins the
  // rendering that is under way, even of the readings before, rather than start another beside it.
  const underWay = new Map<unknown, Promise<Payload>>();

  app.get<{ Querystring: { endpoint?: unknown } }>("/metrics/endpoints", async (request, reply) => {
    await currentSnapshot(agent);
    const wanted = request.query.endpoint;
    const rendering = underWay.get(wanted) ?? payloadFor(wanted).finally(() => underWay.delete(wanted));
    underWay.set(wanted, rendering);
    return (await rendering).answer(reply, outbox);
  });

  app.get("/api/v1/targets", async (request) => {
    const { engines } = await currentSnapshot(agent);
    const { targetGroupOf } = await import("../prometheus/endpoints/targets.ts");
    const approach = {
      scheme: request.protocol,
      host: request.host,
      localAddress: request.socket.localAddress ?? "",
    };
    return agent.facts().endpoints.map((sample) => {
      const engine = engines.find(({ endpoint }) => endpoint === sample.endpoint.endpoint);
      return targetGroupOf(sample, approach, engine);
    });
  });
}
