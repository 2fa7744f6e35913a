import { promisify } from "node:util";
import { gzip, gzipSync } from "node:zlib";
import type { FastifyReply } from "fastify";

/** Above this, compression would hold up other scrapes, so it moves to the thread pool. */
const INLINE_GZIP_BYTES = 1024 * 1024;
const FASTEST = { level: 1 };

/** A response body that is compressed at most once, however many clients ask for it. */
export class Payload {
  readonly contentType: string;
  readonly bytes: Buffer;
  #gzipped: Buffer | Promise<Buffer> | undefined;
  #sentPlain = false;

  constructor(contentType: string, body: string | Buffer) {
    this.contentType = contentType;
    this.bytes = typeof body === "string" ? Buffer.from(body) : body;
  }

  gzipped(): Buffer | Promise<Buffer> {
    this.#gzipped ??= this.bytes.length > INLINE_GZIP_BYTES ? this.#gzipInPool() : gzipSync(this.bytes, FASTEST);
    return this.#gzipped;
  }

  async #gzipInPool(): Promise<Buffer> {
    this.#gzipped = await promisify(gzip)(this.bytes, FASTEST);
    return this.#gzipped;
  }

  /** Whether a socket or the thread pool may still be reading `bytes`. */
  get isInUse(): boolean {
    return this.#sentPlain || this.#gzipped instanceof Promise;
  }

  /** Sets the headers and returns the body, for a route handler to return. */
  answer(reply: FastifyReply): Buffer | Promise<Buffer> {
    reply.header("content-type", this.contentType).header("vary", "Accept, Accept-Encoding");
    if (!acceptsGzip(reply)) {
      this.#sentPlain = true;
      return this.bytes;
    }
    reply.header("content-encoding", "gzip");
    return this.gzipped();
  }
}

/** The weight that an `Accept` or `Accept-Encoding` header gives to `name`; 0 when it does not name it. */
export function weightOf(name: string, header: string | undefined): number {
  let weight = 0;
  for (const offer of header?.toLowerCase().split(",") ?? []) {
    if (offer.split(";", 1)[0]?.trim() === name)
      weight = Math.max(weight, Number(/;\s*q=([\d.]+)/.exec(offer)?.[1] ?? 1) || 0);
  }
  return weight;
}

export function acceptsGzip(reply: FastifyReply): boolean {
  return weightOf("gzip", reply.request.headers["accept-encoding"]) > 0;
}

/** `make`, run again only when its key is another than last time. */
export function latest<K, V>(make: (key: K) => V): (key: K) => V {
  let last: { key: K; value: V } | undefined;
  return (key) => {
    if (last === undefined || last.key !== key) last = { key, value: make(key) };
    return last.value;
  };
}
