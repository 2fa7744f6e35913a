import http from "node:http";
import https from "node:https";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, messageOf } from "../../agent/core/log.ts";
import { parseHistory, parseSnapshot } from "../../agent/model/parse-snapshot.ts";
import { formatBytes } from "../../agent/text/format.ts";
import type { Credentials } from "./credentials.ts";
import type { Remote } from "./index.ts";

const MAX_BODY_BYTES = 64 * 1024 * 1024;
const SNAPSHOT_DEADLINE_MS = 5000;
const HISTORY_DEADLINE_MS = 15_000;

const CAUSES: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "the connection was closed; check http or https, and the client certificate",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "its name could not be looked up",
  EHOSTUNREACH: "no route to it",
  ENETUNREACH: "no route to it",
  EPROTO: "it does not speak TLS; try http://",
};

function refusal(status: number | undefined): string {
  if (status === 401) return "it wants a valid password: set --from-user and --from-password-file";
  return status === 404 ? "it is no accelens agent (HTTP 404)" : `it answered HTTP ${status}`;
}

async function readJson(response: http.IncomingMessage): Promise<unknown> {
  if (response.statusCode !== 200) throw new Error(refusal(response.statusCode));
  const body: Readable =
    response.headers["content-encoding"] === "gzip" ? pipeline(response, createGunzip(), () => {}) : response;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new Error(`its answer is larger than ${formatBytes(MAX_BODY_BYTES)}`);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new Error("it is no accelens agent (its answer is not JSON)");
  }
}

export function connect(url: URL, { auth, secureContext }: Credentials): Remote {
  const secure = url.protocol === "https:";
  const agent = secure ? new https.Agent({ keepAlive: true, secureContext }) : new http.Agent({ keepAlive: true });
  // People paste the address that they scrape; what precedes it is a proxy's prefix.
  const prefix = url.pathname.replace(/\/(metrics|api\/v1\/snapshot)?\/?$/, "");

  async function get(route: string, deadlineMs: number): Promise<unknown> {
    const target = new URL(url);
    target.pathname = prefix + route;
    const signal = AbortSignal.timeout(deadlineMs);
    const options = { agent, signal, headers: { "accept-encoding": "gzip" }, ...(auth && { auth }) };
    const request = (secure ? https : http).get(target, options);
    try {
      return await readJson(
        await new Promise((resolve, reject) => request.on("response", resolve).on("error", reject)),
      );
    } catch (error) {
      request.destroy();
      throw new Error(
        signal.aborted ? `no answer within ${deadlineMs / 1000} s` : (CAUSES[codeOf(error) ?? ""] ?? messageOf(error)),
      );
    }
  }

  return {
    name: url.host,
    snapshot: async () => parseSnapshot(await get("/api/v1/snapshot", SNAPSHOT_DEADLINE_MS)),
    history: async () => parseHistory(await get("/api/v1/history", HISTORY_DEADLINE_MS)),
    close: () => agent.destroy(),
  };
}
