import http from "node:http";
import https from "node:https";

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

export function httpTransport(): Transport {
  const pooling = { keepAlive: true, maxFreeSockets: 4096, timeout: IDLE_MS, noDelay: true };
  const [plain, secure] = [new http.Agent(pooling), new https.Agent(pooling)];
  return {
    open({ url, headers, body }, receiver) {
      const [client, agent] = url.protocol === "https:" ? [https, secure] : [http, plain];
      const request = client.request(url, { agent, headers, method: body === undefined ? "GET" : "POST" });
      request.on("error", receiver.fail).on("response", (response) => {
        receiver.head(response.statusCode ?? 0);
        response.setEncoding("utf8").on("data", receiver.data).on("end", receiver.end).on("error", receiver.fail);
      });
      request.end(body);
      return () => request.destroy();
    },
    close() {
      plain.destroy();
      secure.destroy();
    },
  };
}
