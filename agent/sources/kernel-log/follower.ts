import { stripVTControlCharacters } from "node:util";
import type { LogInput } from "./input.ts";
import { parseRecord } from "./record.ts";
import type { Tally } from "./tally.ts";

/** The kernel's own records are shorter. Of a longer line only the start is kept, which is where an error is named. */
const MAX_LINE_LENGTH = 8192;
const BUFFER_BYTES = 32 * 1024;
const ESCAPE = "\x1b";
/** Every message that matters is ASCII. Dropping the rest also removes a byte order mark and the zeros of a sparse file. */
const NOT_TEXT = new RegExp(`[^\t\n\r${ESCAPE} -~]+`, "g");

/** `dmesg` and `journalctl` colour the parts of a line when they write to a terminal, as under `ssh -t`. */
function withoutColour(line: string): string {
  return line.includes(ESCAPE) ? stripVTControlCharacters(line) : line;
}

/** Feeds a log's lines to a tally, for a limited time at each call. */
export class LogFollower {
  /** Whether the kernel has overwritten records before they were read. */
  overran = false;
  readonly #open: () => LogInput;
  readonly #tally: Tally;
  #input: LogInput | undefined;
  #buffer: Buffer | undefined;
  #unfinished = "";
  #hasText = false;
  #hasKernelLine = false;

  constructor(open: () => LogInput, tally: Tally) {
    this.#open = open;
    this.#tally = tally;
  }

  /** Whether there is text and none of it has a form of the kernel log, so that its silence says nothing. */
  get isForeign(): boolean {
    return this.#hasText && !this.#hasKernelLine;
  }

  get isEmpty(): boolean {
    return !this.#hasText;
  }

  /** Throws when the log cannot be read. The next call opens it again. */
  follow(limitMs: number): { bytes: number; atEnd: boolean } {
    const deadline = performance.now() + limitMs;
    let bytes = 0;
    try {
      do {
        this.#input ??= this.#openFromStart();
        this.#buffer ??= Buffer.allocUnsafeSlow(BUFFER_BYTES);
        const result = this.#input.read(this.#buffer);
        if (result === "end") {
          if (bytes > 0 || this.#tally.isCatchingUp) this.#takeUnfinishedLine();
          this.#tally.reachedEnd();
          return { bytes, atEnd: true };
        }
        if (result === "overrun") this.overran = true;
        else if (result === "rewritten") this.close();
        else if (result === "rotated") {
          // What was held back of this file is in no other, so it has to be counted now.
          this.#takeUnfinishedLine();
          this.#tally.reachedEnd();
          this.close();
        } else {
          bytes += result;
          this.#take(this.#buffer.toString("latin1", 0, result));
        }
      } while (performance.now() < deadline);
      this.#takeUnfinishedLine();
      return { bytes, atEnd: false };
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    this.#input?.close();
    this.#input = undefined;
  }

  #openFromStart(): LogInput {
    const input = this.#open();
    this.#unfinished = "";
    this.#hasText = false;
    this.#hasKernelLine = false;
    this.#tally.rewind();
    return input;
  }

  #take(text: string): void {
    const lines = (this.#unfinished + text.replace(NOT_TEXT, "")).split(/[\r\n]/);
    this.#unfinished = (lines.pop() ?? "").slice(0, MAX_LINE_LENGTH);
    for (const line of lines.map(withoutColour)) {
      if (!this.#hasKernelLine) this.#recognize(line);
      this.#tally.addLine(line);
    }
  }

  #takeUnfinishedLine(): void {
    if (this.#unfinished === "") return;
    const line = withoutColour(this.#unfinished);
    if (!this.#hasKernelLine) this.#recognize(line);
    this.#tally.addUnfinishedLine(line);
  }

  #recognize(line: string): void {
    if (line.trim() === "") return;
    const record = parseRecord(line);
    this.#hasText = true;
    this.#hasKernelLine = record?.stamp !== "" || /^(?:NVRM: |nvidia|Linux version )/.test(record.text);
  }
}
