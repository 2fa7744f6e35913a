import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { promisify } from "node:util";
import { unzip } from "node:zlib";
import { codeOf } from "../errors.ts";
import { HttpFailure } from "./failure.ts";

const MIB = 1024 * 1024;
/** A server can send one byte at a time, and each chunk costs far more memory than a byte, so they are joined. */
const CHUNKS_PER_JOIN = 1024;
const UNPACK_CHUNK_BYTES = 256 * 1024;

/** Memory that the bodies of several requests share while they arrive. */
export interface BodyBudget {
  readonly maxBytes: number;
  /** A body up to this size is not counted, so that it gets through while large ones fill the budget. */
  readonly freeBytes: number;
  usedBytes: number;
}

function sizeText(bytes: number): string {
  return bytes % MIB === 0 ? `${bytes / MIB} MiB` : `${bytes} bytes`;
}

function tooLarge(maxBytes: number): HttpFailure {
  return new HttpFailure("too-large", `its answer is larger than ${sizeText(maxBytes)}`);
}

function collect(body: IncomingMessage, maxBytes: number, budget: BodyBudget | undefined): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let chunksReceived = 0;
  let size = 0;
  let charged = 0;
  return new Promise<Buffer>((resolve, reject) => {
    if (body.destroyed) reject(body.errored ?? new Error("its answer was already read or discarded"));
    body.on("error", reject).on("end", () => resolve(Buffer.concat(chunks)));
    body.on("data", (chunk: Buffer) => {
      size += chunk.length;
      chunks.push(chunk);
      chunksReceived++;
      if (chunksReceived % CHUNKS_PER_JOIN === 0) chunks.push(Buffer.concat(chunks.splice(-CHUNKS_PER_JOIN)));
      if (size > maxBytes) {
        reject(tooLarge(maxBytes));
      } else if (budget && size > budget.freeBytes) {
        budget.usedBytes += size - charged;
        charged = size;
        if (budget.usedBytes > budget.maxBytes) {
          reject(new HttpFailure("over-budget", "too many large answers came at once"));
        }
      }
    });
  }).finally(() => {
    body.removeAllListeners("data");
    if (budget) budget.usedBytes -= charged;
  });
}

async function unpack(bytes: Buffer, contentEncoding: string, maxBytes: number): Promise<Buffer> {
  // Some servers compress without saying so.
  const startsLikeGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const isDeclared = contentEncoding.toLowerCase() !== "identity" && bytes.length > 0;
  if (!startsLikeGzip && !isDeclared) return bytes;
  try {
    return await promisify(unzip)(bytes, { maxOutputLength: maxBytes, chunkSize: UNPACK_CHUNK_BYTES });
  } catch (error) {
    if (codeOf(error) !== "ERR_BUFFER_TOO_LARGE") {
      throw new HttpFailure("bad-gzip", "its answer is compressed, but is no valid gzip");
    }
    throw new HttpFailure("unpacks-too-large", `its answer unpacks to something larger than ${sizeText(maxBytes)}`);
  }
}

/** An answer whose headers have come. Read `body` to its end, or call `bytes` or `discard`, to free the connection. */
export class HttpResponse {
  /** What answered, which after a redirect is not what was asked. */
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** The IP address that the connection went to. */
  readonly peer: string | undefined;
  /** The bytes as they arrive, not unpacked and not limited. A passed deadline or an abort is an error of this stream. */
  readonly body: IncomingMessage;

  constructor(url: URL, message: IncomingMessage) {
    this.url = url;
    this.status = message.statusCode ?? 0;
    this.headers = message.headers;
    this.peer = message.socket.remoteAddress;
    this.body = message;
  }

  /** The whole body, unpacked when it is compressed. `maxBytes` holds both before and after unpacking. */
  async bytes(maxBytes: number, budget?: BodyBudget): Promise<Buffer> {
    try {
      if (Number(this.headers["content-length"]) > maxBytes) throw tooLarge(maxBytes);
      const received = await collect(this.body, maxBytes, budget);
      return await unpack(received, this.headers["content-encoding"] ?? "identity", maxBytes);
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  /** Drops the rest of the body, and with it the connection. */
  discard(): void {
    this.body.destroy();
  }
}
