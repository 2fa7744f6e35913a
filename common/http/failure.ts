export type HttpFailureKind =
  /** The deadline passed before the status line came. */
  | "no-answer"
  /** The deadline passed while the body was coming. */
  | "unfinished"
  | "silent"
  | "too-large"
  | "unpacks-too-large"
  | "over-budget"
  | "bad-gzip"
  | "upgrade"
  | "client-closed";

/**
 * A request that the HTTP client itself gave up. Network and TLS errors are passed on as Node raises them, with their
 * `code`. The message never repeats what the server sent.
 */
export class HttpFailure extends Error {
  readonly kind: HttpFailureKind;

  constructor(kind: HttpFailureKind, message: string) {
    super(message);
    this.kind = kind;
  }
}
