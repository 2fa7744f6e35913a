import { HttpClient } from "../../../common/http/client.ts";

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
  const client = new HttpClient({ reuse: "until-stale", idleMs: IDLE_MS });
  return {
    open({ url, headers, body }, receiver) {
      const abandoned = new AbortController();
      // Chunks are taken from `data` events, and not by iterating, so that each is timed in the tick in which it came.
      client.request(url, { headers, body, signal: abandoned.signal }).then((response) => {
        receiver.head(response.status);
        if (response.body.errored) return receiver.fail(response.body.errored);
        response.body.setEncoding("utf8").on("data", receiver.data).on("end", receiver.end).on("error", receiver.fail);
      }, receiver.fail);
      return () => abandoned.abort();
    },
    close: () => client.close(),
  };
}
