const LONGEST_NUMBER = 32;
const NEWLINE = 0x0a;

/** A body under construction, written as bytes so that no strings pile up. */
export class Output {
  #bytes: Buffer;
  #length = 0;

  constructor(expectedBytes: number) {
    this.#bytes = Buffer.allocUnsafeSlow(expectedBytes + 1024);
  }

  write(bytes: Uint8Array): void {
    const needed = this.#length + bytes.length + LONGEST_NUMBER;
    if (needed > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], 2 * needed);
    this.#bytes.set(bytes, this.#length);
    this.#length += bytes.length;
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
