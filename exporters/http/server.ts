import type { Server } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import Fastify, { type FastifyInstance } from "fastify";
import type { Agent } from "../../agent/model/agent.ts";
import { within } from "../../common/deadline.ts";
import { codeOf, messageOf } from "../../common/errors.ts";
import type { Family } from "../catalog/family.ts";
import type { ListenAddress } from "./listen-address.ts";
import { addRoutes, HEALTH_ROUTES } from "./routes.ts";
import type { WebSecurity } from "./web-config/index.ts";

const MAX_CONNECTIONS = 1024;
const MAX_UNANSWERED_PER_CONNECTION = 4;
/** For a whole request, and for any silence while one is read or answered. */
const REQUEST_MS = 10_000;
/** Longer than the usual scrape intervals, so that Prometheus keeps its connection. */
const KEEP_ALIVE_MS = 75_000;
const DRAIN_MS = 1200;

const LISTEN_CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is already in use",
  EACCES: "permission denied; ports below 1024 need CAP_NET_BIND_SERVICE",
  EADDRNOTAVAIL: "this machine has no such address",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "the host's name could not be looked up",
};

export interface RunningServer {
  url: string;
  /** Lets open requests finish, briefly. */
  close(): Promise<void>;
}

function noSchemas(): never {
  throw new Error("no route has a schema");
}

/** At the limit the connection that was used longest ago makes room, so idle clients cannot lock a scraper out. */
function limitConnections(server: Server): Set<Socket> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
    if (sockets.size <= MAX_CONNECTIONS) return;
    const [oldest = socket] = sockets;
    sockets.delete(oldest);
    oldest.destroy();
  });
  server.on("request", ({ socket }) => {
    // A set keeps the order of insertion, so this moves the connection to the end.
    if (sockets.delete(socket)) sockets.add(socket);
  });
  return sockets;
}

/** A client may send requests without reading the answers, and Node keeps each one in memory until it is answered. */
function limitPipelining(server: Server): void {
  const unanswered = new WeakMap<Socket, number>();
  server.prependListener("request", ({ socket }, response) => {
    const count = (unanswered.get(socket) ?? 0) + 1;
    unanswered.set(socket, count);
    response.once("finish", () => unanswered.set(socket, (unanswered.get(socket) ?? 1) - 1));
    if (count > MAX_UNANSWERED_PER_CONNECTION) socket.destroy();
  });
}

async function bind(app: FastifyInstance, { host, port }: ListenAddress): Promise<void> {
  try {
    await app.listen({ port, host: host ?? "::", backlog: MAX_CONNECTIONS });
  } catch (error) {
    const code = codeOf(error) ?? "";
    const lacksIpv6 = host === undefined && (code === "EAFNOSUPPORT" || code === "EADDRNOTAVAIL");
    if (lacksIpv6) return bind(app, { host: "0.0.0.0", port });
    throw new Error(`cannot listen on ${host ?? ""}:${port}: ${LISTEN_CAUSES[code] ?? messageOf(error)} (--listen)`);
  }
}

export async function startServer(
  agent: Agent,
  families: readonly Family[],
  address: ListenAddress,
  security?: WebSecurity,
): Promise<RunningServer> {
  const timeouts = {
    headersTimeout: REQUEST_MS,
    requestTimeout: REQUEST_MS,
    connectionsCheckingInterval: REQUEST_MS / 2,
  };
  const app = Fastify({
    http: timeouts,
    ...(security?.tls && { https: { ...timeouts, ...security.tls, handshakeTimeout: REQUEST_MS } }),
    connectionTimeout: REQUEST_MS,
    requestTimeout: REQUEST_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
    bodyLimit: 1024,
    return503OnClosing: false,
    // Without these fastify loads its schema compilers, which cost several megabytes.
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
  });
  const sockets = limitConnections(app.server);
  limitPipelining(app.server);
  security?.protect(app, HEALTH_ROUTES);
  addRoutes(app, agent, families);
  await bind(app, address);

  const bound = app.server.address() as AddressInfo;
  const host = bound.address.includes(":") ? `[${bound.address}]` : bound.address;
  return {
    url: `${security?.tls ? "https" : "http"}://${address.host === undefined ? "localhost" : host}:${bound.port}`,
    async close() {
      await within(app.close(), DRAIN_MS);
      for (const socket of sockets) socket.destroy();
    },
  };
}
