import http from "node:http";
import { promisify } from "node:util";
import { codeOf, messageOf } from "../../../../common/errors.ts";
import { VERSION } from "../../../../common/version.ts";
import { hostOf } from "./urls.ts";

export const DEADLINE_MS = 4000;
export const MAX_BODY_BYTES = 8 * 1024 * 1024;
/** Bodies above `SMALL_BODY_BYTES` share this, so that many endpoints that flood at once cannot fill the memory. */
export const MAX_BYTES_IN_FLIGHT = 32 * 1024 * 1024;
const SMALL_BODY_BYTES = 256 * 1024;

const HEADERS = {
  accept: "text/plain;version=0.0.4,application/openmetrics-text;version=1.0.0;q=0.5,*/*;q=0.1",
  "user-agent": `accelens/${VERSION}`,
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
  const code = codeOf(error) ?? "";
  if (code.startsWith("HPE_")) return new Refusal("its answer is not HTTP", code);
  if (/CERT|SIGNATURE/.test(code)) return new Refusal(`its certificate is not trusted (${code})`, "CERT");
  return new Refusal(CAUSES[code] ?? (code ? `the request failed (${code})` : messageOf(error)), code);
}

const tooLarge = (what: string): Refusal => new Refusal(`${what} larger than ${MAX_BODY_BYTES >> 20} MiB`, "LARGE");

async function decompress(body: Buffer, encoding = "identity"): Promise<Buffer> {
  const isGzip = body[0] === 0x1f && body[1] === 0x8b;
  if (!isGzip && (/^identity$/i.test(encoding) || body.length === 0)) return body;
  const { unzip } = await import("node:zlib");
  return promisify(unzip)(body, { maxOutputLength: MAX_BODY_BYTES, chunkSize: SMALL_BODY_BYTES }).catch(
    (error: unknown) => {
      throw codeOf(error) === "ERR_BUFFER_TOO_LARGE"
        ? tooLarge("its answer unpacks to something")
        : new Refusal("its answer is compressed, but is no valid gzip");
    },
  );
}

export interface Answer {
  body: Buffer;
  contentType: string;
}

let bytesInFlight = 0;

function bodyOf(response: http.IncomingMessage): Promise<Buffer> {
  let [size, counted, received] = [0, 0, 0];
  const chunks: Buffer[] = [];
  return new Promise<Buffer>((resolve, reject) => {
    response.on("error", reject).on("end", () => resolve(Buffer.concat(chunks)));
    response.on("data", (chunk: Buffer) => {
      size += chunk.length;
      chunks.push(chunk);
      // Tiny chunks would cost far more memory than their bytes.
      if (++received % 1024 === 0) chunks.push(Buffer.concat(chunks.splice(-1024)));
      if (size <= SMALL_BODY_BYTES) return;
      bytesInFlight += size - counted;
      counted = size;
      if (size > MAX_BODY_BYTES) reject(tooLarge("its answer is"));
      else if (bytesInFlight > MAX_BYTES_IN_FLIGHT) reject(new Refusal("too many large answers came at once", "LARGE"));
    });
  }).finally(() => {
    response.removeAllListeners("data");
    bytesInFlight -= counted;
  });
}

/** Reads one URL over one kept-alive connection. It follows no redirect and uses no proxy. */
export class Client {
  /** The IP address that the last connection went to. */
  peer: string | undefined;
  readonly #url: URL;
  readonly #ca: string | undefined;
  #agent: http.Agent | undefined;
  #request: http.ClientRequest | undefined;
  #closed = false;

  constructor(url: URL, ca?: string) {
    this.#url = url;
    this.#ca = ca;
  }

  /** Rejects with a `Refusal`. Call it again only after that. */
  async get(authorization?: string): Promise<Answer> {
    let response: http.IncomingMessage | undefined;
    const deadline = setTimeout(() => {
      const what = response ? "its answer did not end" : "it gave no answer";
      (response ?? this.#request)?.destroy(new Refusal(`${what} within ${DEADLINE_MS / 1000} s`, "LATE"));
    }, DEADLINE_MS).unref();
    try {
      response = await this.#send(authorization ? { ...HEADERS, authorization } : HEADERS);
      const { statusCode, headers } = response;
      if (statusCode !== 200) throw new Refusal(`it answered HTTP ${statusCode}`, statusCode);
      if (Number(headers["content-length"]) > MAX_BODY_BYTES) throw tooLarge("its answer is");
      const body = await decompress(await bodyOf(response), headers["content-encoding"]);
      return { body, contentType: headers["content-type"] ?? "" };
    } catch (error) {
      this.#request?.destroy();
      throw refusalOf(error);
    } finally {
      clearTimeout(deadline);
      this.#request = undefined;
    }
  }

  async #send(headers: http.OutgoingHttpHeaders): Promise<http.IncomingMessage> {
    const { protocol, port, pathname, search } = this.#url;
    const options = { keepAlive: true, maxSockets: 1 };
    this.#agent ??=
      protocol === "https:"
        ? new (await import("node:https")).Agent({ ...options, ca: this.#ca })
        : new http.Agent(options);
    if (this.#closed) throw new Refusal("the agent is stopping");
    const host = hostOf(this.#url);
    const request = http.get({ protocol, host, port, path: pathname + search, headers, agent: this.#agent });
    this.#request = request;
    try {
      return await new Promise((resolve, reject) => {
        request.on("error", reject).on("upgrade", (_response, socket) => {
          socket.destroy();
          reject(new Refusal("it answered HTTP 101", 101));
        });
        request.on("response", (response) => {
          this.peer = response.socket.remoteAddress;
          resolve(response);
        });
      });
    } catch (error) {
      // uvicorn ends an idle connection after 5 s, which is just when the next request comes.
      if (request.reusedSocket && !(error instanceof Refusal)) return this.#send(headers);
      throw error;
    }
  }

  close(): void {
    this.#closed = true;
    this.#agent?.destroy();
  }
}
