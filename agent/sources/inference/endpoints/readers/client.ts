import { codeOf, messageOf } from "../../../../../common/errors.ts";
import { HttpClient, type HttpClientOptions } from "../../../../../common/http/client.ts";
import { HttpFailure, type HttpFailureKind } from "../../../../../common/http/failure.ts";
import type { BodyBudget } from "../../../../../common/http/response.ts";

export const DEADLINE_MS = 4000;
export const MAX_BODY_BYTES = 8 * 1024 * 1024;
/** Bodies above `SMALL_BODY_BYTES` share this, so that many endpoints that flood at once cannot fill the memory. */
export const MAX_BYTES_IN_FLIGHT = 32 * 1024 * 1024;
const SMALL_BODY_BYTES = 256 * 1024;
const BUDGET: BodyBudget = { maxBytes: MAX_BYTES_IN_FLIGHT, freeBytes: SMALL_BODY_BYTES, usedBytes: 0 };

const HEADERS = { accept: "text/plain;version=0.0.4,application/openmetrics-text;version=1.0.0;q=0.5,*/*;q=0.1" };

const FAILURE_CODES: Record<HttpFailureKind, Refusal["code"]> = {
  "no-answer": "LATE",
  unfinished: "LATE",
  silent: "LATE",
  "too-large": "LARGE",
  "unpacks-too-large": "LARGE",
  "over-budget": "LARGE",
  "bad-gzip": undefined,
  upgrade: 101,
  "client-closed": undefined,
};

const CAUSES: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "it closed the connection before the end of an answer",
  EPIPE: "it closed the connection before the end of an answer",
  ENOTFOUND: "there is no such host",
  EAI_AGAIN: "its name could not be looked up",
  EHOSTUNREACH: "there is no route to it",
  ENETUNREACH: "there is no route to it",
  EADDRNOTAVAIL: "there is no route to it",
  EPROTO: "it does not speak TLS",
};

/** Why an endpoint gave no body. The message never repeats what the endpoint sent. */
export class Refusal extends Error {
  /** The HTTP status, or the system's error code. */
  readonly code: number | string | undefined;

  constructor(message: string, code?: number | string) {
    super(message);
    this.code = code;
  }
}

function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof HttpFailure) return new Refusal(error.message, FAILURE_CODES[error.kind]);
  const code = codeOf(error) ?? "";
  if (code.startsWith("HPE_")) return new Refusal("its answer is not HTTP", code);
  if (/CERT|SIGNATURE/.test(code)) return new Refusal(`its certificate is not trusted (${code})`, "CERT");
  return new Refusal(CAUSES[code] ?? (code ? `the request failed (${code})` : messageOf(error)), code);
}

export interface Answer {
  body: Buffer;
  contentType: string;
}

/** Reads from one server over one kept-alive connection. It uses no proxy, and no redirect leads it to another server. */
export class Client {
  /** The IP address that the last connection went to. */
  peer: string | undefined;
  readonly #http: HttpClient;
  /** Python's servers send `/metrics` on to `/metrics/`. Asking for that at once saves a request and a connection in every reading. */
  #moved: { from: string; to: URL } | undefined;

  constructor(tls: HttpClientOptions["tls"]) {
    this.#http = new HttpClient({ tls });
  }

  /** Rejects with a `Refusal`. */
  async get(url: URL, authorization?: string): Promise<Answer> {
    const headers = authorization ? { ...HEADERS, authorization } : HEADERS;
    const target = this.#moved?.from === url.href ? this.#moved.to : url;
    try {
      const request = { headers, deadlineMs: DEADLINE_MS, followRedirect: target === url };
      const response = await this.#http.request(target, request);
      this.peer = response.peer;
      if (response.status !== 200) {
        response.discard();
        throw new Refusal(`it answered HTTP ${response.status}`, response.status);
      }
      const body = await response.bytes(MAX_BODY_BYTES, BUDGET);
      // A server may send us elsewhere only for now, such as to a page that says that it is starting.
      if (response.url.pathname === `${url.pathname}/`) this.#moved = { from: url.href, to: response.url };
      return { body, contentType: response.headers["content-type"] ?? "" };
    } catch (error) {
      this.#moved = undefined;
      throw refusalOf(error);
    }
  }

  close(): void {
    this.#http.close();
  }
}
