const LONGEST_NUMBER = 32;
const NEWLINE = 0x0a;

/** A body under construction, written as bytes so that no strings pile up. */
export class Output {
  #bytes: Buffer;
  /** Unoptimized code pays a call for each `length` of a buffer. */
  #capacity: number;
  #length = 0;

  constructor(expectedBytes: number) {
    this.#capacity = expectedBytes + 1024;
    this.#bytes = Buffer.allocUnsafeSlow(this.#capacity);
  }

  write(bytes: Uint8Array): void {
    const end = this.#length + bytes.length;
    if (end + LONGEST_NUMBER > this.#capacity) {
      this.#capacity = 2 * (end + LONGEST_NUMBER);
      this.#bytes = Buffer.concat([this.#bytes], this.#capacity);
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
