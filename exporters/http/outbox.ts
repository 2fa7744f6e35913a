import type { Socket } from "node:net";
import { Readable } from "node:stream";
import type { FastifyReply } from "fastify";

const MIB = 1024 * 1024;

export const METRICS_BYTES_IN_FLIGHT = 16 * MIB;
/** For all other routes together. */
export const BULK_BYTES_IN_FLIGHT = 32 * MIB;
/** From a response's first byte to its last. The limit on silence alone would never end a client that sips. */
export const RESPONSE_MS = 30_000;

/** TLS keeps an encrypted copy of all that is written to a connection, so a larger body is written piece by piece. */
const PIECE_BYTES = 32 * 1024;

function* piecesOf(body: Buffer): Generator<Buffer> {
  for (let start = 0; start < body.length; start += PIECE_BYTES) yield body.subarray(start, start + PIECE_BYTES);
}

/** A reset also frees what the kernel still holds for the client. Node offers none for a TLS connection. */
function cutOff(socket: Socket): void {
  if ("encrypted" in socket || socket.destroyed) socket.destroy();
  else socket.resetAndDestroy();
}

interface Delivery {
  socket: Socket;
  deadline: NodeJS.Timeout;
}

/**
 * Bounds the memory and the time that clients can hold by reading slowly. A body that several clients are reading
 * counts once. The newest request is always answered: when its body does not fit, the readers of the oldest bodies
 * are cut off, so slow clients cannot lock a scraper out.
 */
export class Outbox {
  readonly #maxBytes: number;
  /** The bodies in flight, oldest first, and who is reading each. */
  readonly #deliveries = new Map<Buffer, Set<Delivery>>();
  #heldBytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Takes on `body` until the reply has ended, and returns what the route's handler should return. */
  deliver(reply: FastifyReply, body: Buffer): Buffer | Readable {
    const { socket } = reply.request.raw;
    // The client has gone while the body was being made, so no event would ever say that the reply has ended.
    if (socket.destroyed) return body;

    const deadline = setTimeout(() => this.#abandon(body, delivery), RESPONSE_MS).unref();
    const delivery = { socket, deadline };
    this.#readersOf(body).add(delivery);
    reply.raw.once("close", () => this.#release(body, delivery));

    if (body.length <= PIECE_BYTES) return body;
    reply.header("content-length", body.length);
    return Readable.from(piecesOf(body));
  }

  /** One body takes at most three quarters, so that a request for a small one does not cut off a very large one. */
  #chargeFor(body: Buffer): number {
    return Math.min(body.length, 0.75 * this.#maxBytes);
  }

  #readersOf(body: Buffer): Set<Delivery> {
    let readers = this.#deliveries.get(body);
    if (!readers) {
      this.#makeRoom(this.#chargeFor(body));
      readers = new Set();
      this.#deliveries.set(body, readers);
      this.#heldBytes += this.#chargeFor(body);
    }
    return readers;
  }

  #makeRoom(bytes: number): void {
    for (const [body, readers] of this.#deliveries) {
      if (this.#heldBytes + bytes <= this.#maxBytes) return;
      for (const delivery of readers) this.#abandon(body, delivery);
    }
  }

  #abandon(body: Buffer, delivery: Delivery): void {
    cutOff(delivery.socket);
    this.#release(body, delivery);
  }

  #release(body: Buffer, delivery: Delivery): void {
    clearTimeout(delivery.deadline);
    const readers = this.#deliveries.get(body);
    if (!readers?.delete(delivery) || readers.size > 0) return;
    this.#deliveries.delete(body);
    this.#heldBytes -= this.#chargeFor(body);
  }
}
