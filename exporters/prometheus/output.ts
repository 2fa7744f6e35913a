const LONGEST_NUMBER = 32;
const NEWLINE = 0x0a;

/** A body under construction, written as bytes so that no strings pile up. */
export class Output {
  #bytes: Buffer;
  /** Unoptimized code pays a call for each `length` of a buffer. */
  #capacity: number;
  #length = 0;

  /** It is written over `spent`, an earlier result of `finish`, unless that has far more room than is needed. */
  constructor(expectedBytes: number, spent?: Buffer) {
    const wanted = expectedBytes + 1024;
    const isOfUse = spent && spent.buffer.byteLength < 4 * wanted;
    this.#bytes = isOfUse ? Buffer.from(spent.buffer) : Buffer.allocUnsafeSlow(wanted);
    this.#capacity = this.#bytes.length;
  }

  write(bytes: Uint8Array): void {
    const end = this.#length + bytes.length;
    if (end + LONGEST_NUMBER > this.#capacity) {
      this.#capacity = 2 * (end + LONGEST_NUMBER);
      // Never from Node's pool, whose memory other buffers share.
      const larger = Buffer.allocUnsafeSlow(this.#capacity);
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    this.#bytes.set(bytes, this.#length);
    this.#length = end;
  }

  /** `start` is the series up to its value. */
  writeSeries(start: Uint8Array, value: string): void {
    this.write(start);
    const bytes = this.#bytes;
    let at = this.#length;
    for (let index = 0; index < value.length; index++) bytes[at++] = value.charCodeAt(index);
    bytes[at] = NEWLINE;
    this.#length = at + 1;
  }

  finish(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }
}
