import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/model/agent.ts";
import type { EndpointSample } from "../../agent/model/endpoint.ts";
import { currentSnapshot } from "./current.ts";
import type { Outbox } from "./outbox.ts";
import { oncePerKey, Payload } from "./payload.ts";
import { StatusError } from "./status-error.ts";
import { oneAtATime } from "./turns.ts";

const TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8";
/** The scrape of a usual engine is a tenth of this, and is rendered in a few milliseconds. */
const SMALL_BODY_BYTES = 1024 * 1024;

async function render(samples: readonly EndpointSample[], labelled: boolean): Promise<Payload> {
  const { combine } = await import("../prometheus/endpoints/combine.ts");
  return new Payload(TEXT_FORMAT, await combine(samples, labelled));
}

/** `/metrics/endpoints` and `/api/v1/targets`. */
export function addEndpointRoutes(app: FastifyInstance, agent: Agent, outbox: Outbox): void {
  const renderAll = oncePerKey((samples: EndpointSample[]) => render(samples, true));
  const renderOne = oncePerKey((sample: EndpointSample) => render([sample], false));

  /** A large answer is not kept for later requests: it would stay in memory beside the bodies that it was made from. */
  function payloadFor(wanted: unknown, isLarge: boolean): Promise<Payload> {
    const { endpoints } = agent.facts();
    if (wanted === undefined) return isLarge ? render(endpoints, true) : renderAll(endpoints);
    const sample = endpoints.find(({ endpoint }) => endpoint.endpoint === wanted);
    if (!sample) throw new StatusError(404, "no such endpoint is watched");
    if (!sample.body) throw new StatusError(503, sample.endpoint.detail ?? "its series are not kept");
    return isLarge ? render([sample], false) : renderOne(sample);
  }

  // Rendering takes over ten times an endpoint's size in memory, so renderings take turns. Small endpoints have a line
  // of their own, in which they do not wait for a large one.
  const smallTurn = oneAtATime();
  const largeTurn = oneAtATime();

  function payloadInTurn(wanted: unknown): Promise<Payload> {
    const samples = agent
      .facts()
      .endpoints.filter(({ endpoint }) => wanted === undefined || endpoint.endpoint === wanted);
    const bytes = samples.reduce((sum, { body }) => sum + (body?.length ?? 0), 0);
    const isLarge = bytes > SMALL_BODY_BYTES;
    const inTurn = isLarge ? largeTurn : smallTurn;
    return inTurn(() => payloadFor(wanted, isLarge));
  }

  // A rendering can outlast a round. A request joins the one that is waiting or under way, even if that is of the
  // readings before, so the lines are never longer than the list of endpoints.
  const underWay = new Map<unknown, Promise<Payload>>();

  app.get<{ Querystring: { endpoint?: unknown } }>("/metrics/endpoints", async (request, reply) => {
    await currentSnapshot(agent);
    const wanted = request.query.endpoint;
    const rendering = underWay.get(wanted) ?? payloadInTurn(wanted).finally(() => underWay.delete(wanted));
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
