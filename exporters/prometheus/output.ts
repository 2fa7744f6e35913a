const LONGEST_NUMBER = 32;
/** Room for the body to grow a little without being copied. */
const SPARE_BYTES = 1024;
const NEWLINE = 0x0a;

/** A body under construction, written as bytes so that no strings pile up. */
export class Output {
  #bytes: Buffer;
  /** The same as `#bytes.length`, which in code that V8 has not optimized is a function call. */
  #capacity: number;
  #length = 0;

  constructor(expectedBytes: number) {
    this.#capacity = expectedBytes + SPARE_BYTES;
    this.#bytes = Buffer.allocUnsafe(this.#capacity);
  }

  /** It always leaves room for a number after the bytes, which `writeSeries` relies on. */
  write(bytes: Uint8Array): void {
    const end = this.#length + bytes.length;
    if (end + LONGEST_NUMBER > this.#capacity) {
      this.#capacity = 2 * (end + LONGEST_NUMBER);
      const larger = Buffer.allocUnsafe(this.#capacity);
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
