import type { EngineReading } from "./engine.ts";
import type { Endpoint } from "./schemas/endpoint.ts";

export type * from "./schemas/endpoint.ts";

/** An endpoint as its source saw it. */
export interface EndpointSample {
  endpoint: Endpoint;
  engines: EngineReading[];
  /** The last body, for `/metrics/endpoints`. It is not part of a snapshot. */
  body?: Buffer;
  /** `agent` when left out. */
  reach?: Reach;
}

/**
 * Who else can read an endpoint: anyone at its `url` (`network`), anyone at any IPv4 address of this node
 * (`any-ipv4`), only programs on this node (`node`), or nobody, since it takes the agent's credentials (`agent`).
 */
export type Reach = "network" | "any-ipv4" | "node" | "agent";

/** A listening socket, and what discovery made of it. */
export interface Listener {
  address: string;
  port: number;
  pid?: number;
  /** The executable's name, never a command line. */
  process?: string;
  tried: boolean;
  /** Why it was or was not tried. */
  reason: string;
}
