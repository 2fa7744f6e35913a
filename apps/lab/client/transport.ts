import http from "node:http";
import https from "node:https";
import { codeOf } from "../../../common/errors.ts";

export interface Call {
  url: URL;
  headers: Readonly<Record<string, string>>;
  /** A POST when there is one, and a GET otherwise. */
  body?: string;
}

export interface Receiver {
  head(status: number): void;
  data(text: string): void;
  end(): void;
  fail(error: Error): void;
}

/** Carries requests to a server: over HTTP, or straight to the simulator. */
export interface Transport {
  /** Returns the function that abandons the request. */
  open(call: Call, receiver: Receiver): () => void;
  close(): void;
}

/** Shorter than servers keep an idle connection (uvicorn: 5 s), so that none is closed under a request. */
const IDLE_MS = 2000;

function pool(keepAlive: boolean): { plain: http.Agent; secure: https.Agent } {
  const options = { keepAlive, maxFreeSockets: 4096, timeout: IDLE_MS, noDelay: true };
  return { plain: new http.Agent(options), secure: new https.Agent(options) };
}

export function httpTransport(): Transport {
  const [kept, fresh] = [pool(true), pool(false)];
  /** Servers that close a connection which they offered to keep, as llama.cpp does after a stream. */
  const closers = new Set<string>();
  let closed = false;

  function open(call: Call, receiver: Receiver): () => void {
    const { url, headers, body } = call;
    const { plain, secure } = closers.has(url.origin) ? fresh : kept;
    const [client, agent] = url.protocol === "https:" ? [https, secure] : [http, plain];
    const request = client.request(url, { agent, headers, method: body === undefined ? "GET" : "POST" });
    let mayResend = true;
    let abandon = (): void => void request.destroy();
    request.on("error", (error) => {
      const wasStale = request.reusedSocket && ["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "");
      if (!wasStale || !mayResend || closed) return receiver.fail(error);
      mayResend = false;
      closers.add(url.origin);
      abandon = open(call, receiver);
    });
    request.on("response", (response) => {
      mayResend = false;
      receiver.head(response.statusCode ?? 0);
      response.setEncoding("utf8").on("data", receiver.data).on("end", receiver.end).on("error", receiver.fail);
    });
    request.end(body);
    return () => {
      mayResend = false;
      abandon();
    };
  }

  return {
    open,
    close() {
      closed = true;
      for (const agent of [kept, fresh].flatMap(({ plain, secure }) => [plain, secure])) agent.destroy();
    },
  };
}
