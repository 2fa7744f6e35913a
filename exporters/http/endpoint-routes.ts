import type { FastifyInstance } from "fastify";
import type { Agent } from "../../agent/core/feed.ts";

/** `/metrics/endpoints` and `/api/v1/targets`. */
export function addEndpointRoutes(_app: FastifyInstance, _agent: Agent): void {}
