import type { KernelLogFacts, LoggedError } from "../../model/node-state.ts";
import { RECOVERY_DRAIN_ACTIONS, xidAction } from "../../model/xids.ts";
import { type ErrorMessage, MessageReader } from "./messages.ts";
import { type KernelRecord, parseRecord } from "./record.ts";

/** Past this many different errors only those that call for a drain are kept, up to as many again. */
export const MAX_ERRORS = 1024;

/** A quick test that spares all other lines the parsing. The words of a journal's message in bytes do not show. */
const OF_INTEREST = /NVRM: |SXid|Linux version |"MESSAGE" ?: ?\[/;
/** The kernel's first line. In a file that spans reboots, all before it is of another boot. */
const BOOT_LINE = /^Linux version \d/;

function keyOf({ address, kind, code, fatal, recovery }: ErrorMessage): string {
  return `${address} ${kind} ${code} ${fatal} ${recovery?.from} ${recovery?.to}`;
}

function callsForDrain({ kind, code, fatal, recovery }: ErrorMessage): boolean {
  if (recovery) return recovery.to in RECOVERY_DRAIN_ACTIONS;
  return kind === "sxid" ? fatal === true : xidAction(code, fatal) !== undefined;
}

/**
 * Counts a log's errors, each once. Whenever the log is read from its start, errors are held back until its end: if
 * the bookmarked line turns up meanwhile, all before it were counted already, by this agent or by the one before.
 * If it does not, it was overwritten or rotated away, and all that the log holds is newer.
 */
export class Tally {
  /** Whether some errors were left out for want of room. */
  overflowed = false;
  readonly #timeOf: (record: KernelRecord) => number;
  readonly #counted = new Map<string, LoggedError>();
  #heldBack: Map<string, LoggedError> | undefined = new Map();
  #messages = new MessageReader();
  #bookmark: string | undefined;
  #latestMark: string | undefined;
  #errorsInFile = 0;
  #order = 0;
  /** The error that was counted from a last line without a newline. */
  #unfinishedKey: string | undefined;
  #facts: KernelLogFacts | undefined;

  constructor(bookmark: string | undefined, timeOf: (record: KernelRecord) => number) {
    this.#bookmark = bookmark;
    this.#timeOf = timeOf;
  }

  get isCatchingUp(): boolean {
    return this.#heldBack !== undefined;
  }

  /** The lines that follow are the log from its start again. */
  rewind(): void {
    this.#heldBack = new Map();
    this.#messages = new MessageReader();
    this.#latestMark = undefined;
    this.#unfinishedKey = undefined;
    this.#errorsInFile = 0;
  }

  addLine(line: string): void {
    const unfinishedKey = this.#unfinishedKey;
    this.#unfinishedKey = undefined;
    const found = this.#errorIn(line, this.#messages);
    if (!found) return;
    if (unfinishedKey === undefined) this.#count(found.record, found.message);
    // The rest of a line can hold the word that makes its error fatal. It is still the same occurrence.
    else if (keyOf(found.message) !== unfinishedKey) this.#add(found.record, found.message, 0);
  }

  /** Takes a last line that has no newline, since none may ever come. The same line is given again when it has grown. */
  addUnfinishedLine(line: string): void {
    // A copy of the reader looks at it, so that the line changes nothing for those that follow until it is whole.
    const found = this.#errorIn(line, this.#messages.copy());
    if (!found || keyOf(found.message) === this.#unfinishedKey) return;
    if (this.#unfinishedKey === undefined) this.#count(found.record, found.message);
    else this.#add(found.record, found.message, 0);
    this.#unfinishedKey = keyOf(found.message);
  }

  reachedEnd(): void {
    if (!this.#heldBack) return;
    for (const error of this.#heldBack.values()) this.#put(this.#counted, error);
    this.#heldBack = undefined;
    // The bookmark moves only now, because it must never run ahead of the errors that are stored with it.
    this.#bookmark = this.#latestMark ?? this.#bookmark;
    this.#facts = undefined;
  }

  facts(): KernelLogFacts {
    this.#facts ??= { errors: [...this.#counted.values()].sort((a, b) => a.order - b.order), bookmark: this.#bookmark };
    return this.#facts;
  }

  #errorIn(line: string, messages: MessageReader): { record: KernelRecord; message: ErrorMessage } | undefined {
    const record = OF_INTEREST.test(line) ? parseRecord(line) : undefined;
    if (!record) return undefined;
    if (BOOT_LINE.test(record.text)) {
      this.#heldBack?.clear();
      this.#messages = new MessageReader();
    }
    const message = messages.read(record.text);
    return message && { record, message };
  }

  #count(record: KernelRecord, message: ErrorMessage): void {
    this.#errorsInFile++;
    this.#latestMark = `${record.stamp || this.#errorsInFile} ${message.address} ${message.code}`;
    if (this.#heldBack && this.#latestMark === this.#bookmark) this.#heldBack.clear();
    else this.#add(record, message, message.count);
    if (!this.#heldBack) this.#bookmark = this.#latestMark;
  }

  #add(record: KernelRecord, message: ErrorMessage, count: number): void {
    // Copying the message would take most of the time in a flood, and nothing else holds it.
    const error = Object.assign(message, {
      key: keyOf(message),
      count,
      order: ++this.#order,
      time: this.#timeOf(record),
    });
    this.#put(this.#heldBack ?? this.#counted, error);
  }

  #put(errors: Map<string, LoggedError>, error: LoggedError): void {
    const earlier = errors.get(error.key);
    if (!earlier && errors.size >= (callsForDrain(error) ? 2 * MAX_ERRORS : MAX_ERRORS)) {
      this.overflowed = true;
      return;
    }
    error.count += earlier?.count ?? 0;
    errors.set(error.key, error);
    this.#facts = undefined;
  }
}
