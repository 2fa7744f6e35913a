import type { Readable } from "node:stream";
import { promisify } from "node:util";
import { gzip, gzipSync } from "node:zlib";
import type { FastifyReply } from "fastify";
import { acceptsGzip } from "./negotiation.ts";
import type { Outbox } from "./outbox.ts";

/** Above this, compression would hold up other scrapes, so it moves to the thread pool. */
const INLINE_GZIP_BYTES = 1024 * 1024;
const FASTEST = { level: 1 };

/** A response body that is compressed at most once, however many clients ask for it. */
export class Payload {
  readonly #contentType: string;
  readonly #bytes: Buffer;
  #gzipped: Buffer | Promise<Buffer> | undefined;

  constructor(contentType: string, body: string | Buffer) {
    this.#contentType = contentType;
    this.#bytes = typeof body === "string" ? Buffer.from(body) : body;
  }

  gzipped(): Buffer | Promise<Buffer> {
    const bytes = this.#bytes;
    this.#gzipped ??= bytes.length > INLINE_GZIP_BYTES ? promisify(gzip)(bytes, FASTEST) : gzipSync(bytes, FASTEST);
    return this.#gzipped;
  }

  /** Sets the headers and returns the body, for a route handler to return. */
  async answer(reply: FastifyReply, outbox: Outbox): Promise<Buffer | Readable> {
    const compress = acceptsGzip(reply.request);
    const body = compress ? await this.gzipped() : this.#bytes;
    reply.header("content-type", this.#contentType).header("vary", "Accept, Accept-Encoding");
    if (compress) reply.header("content-encoding", "gzip");
    return outbox.deliver(reply, body);
  }
}

/** Runs `make` once for each key, and lets go of the result together with the key. */
export function oncePerKey<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    const value = values.get(key) ?? make(key);
    values.set(key, value);
    return value;
  };
}
