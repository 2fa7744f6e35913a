import { codeOf } from "../../../common/errors.ts";
import { HttpFailure } from "../../../common/http/failure.ts";
import { errorMessageOf, failureOf } from "./messages.ts";
import { type Completion, type Fault, readCompletion } from "./stream.ts";
import type { Timeline } from "./timeline.ts";
import type { Call, Transport } from "./transport.ts";

const MAX_BODY_CHARACTERS = 4 << 20;
/** How long to wait after `[DONE]` for the end of the body, which frees the connection for the next request. */
const LINGER_MS = 50;
const OWN_LIMITS = new Set(["EMFILE", "ENFILE", "ENOBUFS", "ENOMEM"]);

export interface Link {
  transport: Transport;
  timeline: Timeline;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Reply extends Omit<Completion, "done"> {
  status?: number;
  endedAt: number;
  /** The text of a reply that is not a stream: a list of models, or an error. */
  body: string;
}

function faultOf(error: Error, answered: boolean): Fault {
  const code = codeOf(error) ?? "";
  const detail = error.message.includes(code) ? error.message : `${error.message} (${code})`.trim();
  if (OWN_LIMITS.has(code)) return { outcome: "probe_limit", detail };
  if (code.startsWith("HPE_")) return { outcome: "bad_reply", detail: `the reply is not HTTP: ${detail}` };
  if (error instanceof HttpFailure && error.kind === "upgrade") return { outcome: "bad_reply", detail };
  if (answered) return { outcome: "cut_short", detail: `the connection broke during the reply: ${detail}` };
  if (code !== "ECONNRESET" && code !== "EPIPE") return { outcome: "unreachable", detail };
  return { outcome: "cut_short", detail: `the connection closed before any reply: ${detail}` };
}

/** One request. Whatever goes wrong with it is the reply's `fault`; it rejects only when the link's signal aborts. */
export function exchange({ transport, timeline, timeoutMs, signal }: Link, call: Call): Promise<Reply> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const reader = readCompletion();
    let status: number | undefined;
    let doneAt: number | undefined;
    let body = "";
    let streaming = false;
    let settled = false;

    const settle = (fault: Fault | undefined): void => {
      if (settled) return;
      settled = true;
      cancelTimer();
      signal.removeEventListener("abort", onAbort);
      resolve({
        ...reader.completion,
        fault: doneAt === undefined ? fault : undefined,
        status,
        body,
        endedAt: doneAt ?? timeline.now(),
      });
    };
    const giveUp = (fault?: Fault): void => {
      settle(fault);
      abandon();
    };
    const onAbort = (): void => {
      // A reply that is complete, and only waits for its connection, is kept.
      if (doneAt === undefined) reject(signal.reason);
      giveUp();
    };
    const refusal = (): Fault | undefined =>
      status === undefined || status === 200
        ? undefined
        : { outcome: failureOf(status, body), detail: errorMessageOf(body).trim() || `HTTP ${status}` };

    let cancelTimer = timeline.after(timeoutMs, () =>
      giveUp(refusal() ?? { outcome: "timeout", detail: `no complete reply within ${timeoutMs / 1000} s` }),
    );
    const abandon = transport.open(call, {
      head(code) {
        status = code;
        streaming = code === 200 && call.body !== undefined;
      },
      data(text) {
        if (settled || doneAt !== undefined) return;
        if (streaming) reader.feed(text, timeline.now());
        else body += text;
        if (body.length > MAX_BODY_CHARACTERS) {
          giveUp(refusal() ?? { outcome: "bad_reply", detail: "the reply is longer than 4 MiB" });
        } else if (reader.completion.fault) giveUp(reader.completion.fault);
        else if (reader.completion.done) {
          doneAt = timeline.now();
          cancelTimer();
          cancelTimer = timeline.after(LINGER_MS, giveUp);
        }
      },
      end() {
        if (streaming) reader.end(timeline.now());
        settle(refusal() ?? reader.completion.fault);
      },
      fail: (error) => settle(refusal() ?? faultOf(error, status !== undefined)),
    });
    signal.addEventListener("abort", onAbort);
  });
}
