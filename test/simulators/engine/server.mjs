// Plain JavaScript, so that a stand-in process starts without a compiler.
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { vllmBody } from "./body.mjs";

const DEFAULTS = {
  model: "simulated/model-8b",
  tokensPerSecond: 1000,
  kvUsage: 0.25,
  running: 4,
  waiting: 0,
  preemptions: 0,
  ttftSeconds: 0.2,
  tpotSeconds: 0.02,
  /** A key of `FAULTS`, or `none`. */
  fault: "none",
  /** Served in place of the vLLM body. */
  body: undefined,
};

const TEXT = { "content-type": "text/plain; version=0.0.4; charset=utf-8" };
let bomb;

export const FAULTS = {
  /** Takes the request and never answers. */
  stall() {},
  /** Starts an answer and never ends it. */
  drip(response, body) {
    response.writeHead(200, TEXT).write(body.slice(0, 1000));
  },
  /** Sends for as long as the client reads. */
  flood(response, body) {
    const send = () => response.write(body + body);
    response.writeHead(200, TEXT).on("drain", send);
    while (send());
  },
  /** Ends the connection halfway through. */
  cut(response, body) {
    response.writeHead(200, { ...TEXT, "content-length": Buffer.byteLength(body) });
    response.write(body.slice(0, body.length / 2), () => response.destroy());
  },
  /** The whole body, and three lines that are no series. */
  garble(response, body) {
    response.writeHead(200, TEXT).end(`Traceback (most recent call last):\n${body}half{open="1 2\nvalue_missing\n`);
  },
  binary(response) {
    response.writeHead(200, TEXT).end(Buffer.from(Array.from({ length: 4096 }, (_, index) => (index * 37) % 256)));
  },
  html(response) {
    response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html>\n<title>Sign in</title>\nup 1\n");
  },
  /** 64 MB in 64 KB. */
  bomb(response) {
    bomb ??= Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(1 << 20, "# padding\n"))));
    response.writeHead(200, { ...TEXT, "content-encoding": "gzip" }).end(bomb);
  },
  redirect: (response) => response.writeHead(302, { location: "http://elsewhere.invalid/metrics" }).end(),
  unauthorized: (response) => response.writeHead(401).end(),
  loading: (response) => response.writeHead(503).end(),
};

/** An engine's HTTP port in this process. */
export async function serveEngine({ port = 0, host = "127.0.0.1", ...settings } = {}) {
  const state = { ...DEFAULTS, generatedTokens: 0, ...settings };
  const seen = { connections: 0, requests: [] };
  let countedAt = performance.now();
  const advance = () => {
    const now = performance.now();
    state.generatedTokens += (state.tokensPerSecond * (now - countedAt)) / 1000;
    countedAt = now;
  };

  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    seen.requests.push({ url: request.url, authorization: request.headers.authorization });
    if (seen.requests.length > 1000) seen.requests.shift();
    if (request.url !== "/metrics") return response.writeHead(404).end();
    advance();
    const body = state.body ?? vllmBody(state);
    if (state.fault !== "none") return FAULTS[state.fault](response, body);
    response.writeHead(200, TEXT).end(body);
  });
  server.on("connection", () => seen.connections++);
  await once(server.listen(port, host), "listening");

  const address = `${host.includes(":") ? `[${host}]` : host}:${server.address().port}`;
  return {
    port: server.address().port,
    address,
    url: `http://${address}`,
    /** Changes any of `DEFAULTS`. */
    set(changes) {
      advance();
      Object.assign(state, changes);
    },
    /** Counters start again from 0, and open connections end. */
    restart() {
      advance();
      Object.assign(state, { generatedTokens: 0, preemptions: 0 });
      server.closeAllConnections();
    },
    /** How many connections came, and the last 1000 requests. */
    seen: () => seen,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
