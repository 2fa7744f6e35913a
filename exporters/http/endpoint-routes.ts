import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/model/agent.ts";
import type { EndpointSample } from "../../agent/model/endpoint.ts";
import { withCurrent } from "./current.ts";
import { Payload } from "./payload.ts";

const TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8";

async function render(samples: readonly EndpointSample[], labelled: boolean): Promise<Payload> {
  const { combine } = await import("../prometheus/endpoints/combine.ts");
  return new Payload(TEXT_FORMAT, await combine(samples, labelled));
}

/** Renders each reading once, and lets go of the result together with the reading. */
function cached<Key extends object>(make: (key: Key) => Promise<Payload>): (key: Key) => Promise<Payload> {
  const payloads = new WeakMap<Key, Promise<Payload>>();
  return (key) => {
    const payload = payloads.get(key) ?? make(key);
    payloads.set(key, payload);
    return payload;
  };
}

function refusal(statusCode: number, message: string): Error {
  return Object.assign(new Error(message), { statusCode });
}

/** `/metrics/endpoints` and `/api/v1/targets`. */
export function addEndpointRoutes(app: FastifyInstance, agent: Agent): void {
  const all = cached((samples: EndpointSample[]) => render(samples, true));
  const one = cached((sample: EndpointSample) => render([sample], false));

  app.get<{ Querystring: { endpoint?: unknown } }>("/metrics/endpoints", (request, reply) =>
    withCurrent(agent, async () => {
      const { endpoints } = agent.facts();
      const wanted = request.query.endpoint;
      if (wanted === undefined) return (await all(endpoints)).answer(reply);
      const sample = endpoints.find(({ endpoint }) => endpoint.endpoint === wanted);
      if (!sample) throw refusal(404, "no such endpoint is watched");
      if (!sample.body) throw refusal(503, sample.endpoint.detail ?? "its series are not kept");
      return (await one(sample)).answer(reply);
    }),
  );

  app.get("/api/v1/targets", (request) =>
    withCurrent(agent, async ({ engines }) => {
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
    }),
  );
}
