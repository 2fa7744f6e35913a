import { type ClientHttp2Session, type ClientHttp2Stream, connect, type IncomingHttpHeaders } from "node:http2";
import { createConnection } from "node:net";
import { decodeGrants, decodeOffers, type Grant, type Offer } from "./pod-resources.ts";

const MAX_REPLY_MIB = 32;
const WINDOW_BYTES = 1 << 20;
/** A gRPC message starts with a compression flag and its length. */
const PREFIX_BYTES = 5;
const RESOURCE_EXHAUSTED = "8";

function refusal(headers: IncomingHttpHeaders): Error | undefined {
  const status = headers["grpc-status"];
  if (status === "0") return undefined;
  if (status === undefined) return new Error("the reply ended without a gRPC status");
  const message = String(headers["grpc-message"] ?? "")
    .slice(0, 200)
    .replaceAll("%20", " ");
  return new Error(`${status === RESOURCE_EXHAUSTED ? "rate limited" : `gRPC status ${status}`}: ${message}`);
}

function readReply(stream: ClientHttp2Stream): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    // The status is a trailer after a reply, and a header when there is none.
    let status: IncomingHttpHeaders = {};
    for (const event of ["response", "trailers"]) {
      stream.on(event, (headers: IncomingHttpHeaders) => {
        status = headers;
      });
    }
    stream.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_REPLY_MIB << 20) stream.destroy(new Error(`the reply is larger than ${MAX_REPLY_MIB} MiB`));
      else chunks.push(chunk);
    });
    stream.on("error", (error) => reject(error.cause ?? error));
    stream.on("close", () => {
      const error = refusal(status);
      if (error) reject(error);
      else resolve(Buffer.concat(chunks.splice(0)));
    });
  });
}

/** Calls the kubelet's PodResources service: unary gRPC methods, for which `node:http2` is enough. */
export class KubeletClient {
  #session: ClientHttp2Session | undefined;

  list(socket: string, timeoutMs: number): Promise<Grant[]> {
    return this.#call(socket, "List", decodeGrants, timeoutMs);
  }

  allocatable(socket: string, timeoutMs: number): Promise<Offer[]> {
    return this.#call(socket, "GetAllocatableResources", decodeOffers, timeoutMs);
  }

  async #call<T>(
    socket: string,
    method: string,
    decode: (reply: Buffer) => T | undefined,
    timeoutMs: number,
  ): Promise<T> {
    const session = this.#connected(socket);
    const timer = setTimeout(() => session.destroy(new Error(`no reply within ${timeoutMs / 1000} s`)), timeoutMs);
    try {
      const stream = session.request({
        ":method": "POST",
        ":path": `/v1.PodResourcesLister/${method}`,
        "content-type": "application/grpc",
        te: "trailers",
      });
      const reply = await readReply(stream.end(Buffer.alloc(PREFIX_BYTES)));
      const whole =
        reply.length >= PREFIX_BYTES && reply[0] === 0 && reply.readUInt32BE(1) === reply.length - PREFIX_BYTES;
      const decoded = whole ? decode(reply.subarray(PREFIX_BYTES)) : undefined;
      if (!decoded) throw new Error("the reply is not a PodResources list");
      return decoded;
    } catch (error) {
      // A restarted kubelet listens on a new socket, so the next call connects afresh.
      this.close();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.#session?.destroy();
    this.#session = undefined;
  }

  #connected(socket: string): ClientHttp2Session {
    if (this.#session && !this.#session.closed && !this.#session.destroyed) return this.#session;
    const session = connect("http://localhost", {
      createConnection: () => createConnection({ path: socket }),
      settings: { initialWindowSize: WINDOW_BYTES, enablePush: false },
    });
    // A call under way gets the same error from its stream.
    session.on("error", () => {});
    session.once("connect", () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    this.#session = session;
    return session;
  }
}
