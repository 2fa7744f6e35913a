import type { EngineReading } from "./engine.ts";

/** A plain gauge or counter of an endpoint that is no known engine. */
export interface PlainSeries {
  /** The name with its labels, as in `frames_total{camera="2"}`. */
  name: string;
  kind: "gauge" | "counter";
  value: number;
}

export interface Endpoint {
  /** `host:port`; unique in a snapshot. */
  endpoint: string;
  /** Without credentials or query. */
  url: string;
  origin: "discovered" | "configured";
  up: boolean;
  /** Why it is down, or what was left out of a body that was read. */
  detail?: string;
  fix?: string;
  /** `Clock.now()` at the reading: the time base for this endpoint's rates. */
  at: number;
  /** The listening process. */
  pid?: number;
  namespace?: string;
  pod?: string;
  malformedLines?: number;
  series?: PlainSeries[];
}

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
