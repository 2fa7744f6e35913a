// The child's half of a driver process. It blocks on its channel, so its event loop runs only while an answer waits.
import { readSync, writeSync } from "node:fs";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { processControl } from "../../../native-bindings/process.ts";
import { CHANNEL_FD, type ChildMessage, encodeMarker, MARKER_BYTES, MARKER_FD } from "./protocol.ts";

export interface Parent<Notice> {
  /**
   * Names what comes next, in up to 55 ASCII characters: a hang or a crash is blamed on it. It starts the deadline
   * anew, and `patienceMs` lengthens the deadline for a step that is known to be slow.
   */
  announce(step: string, patienceMs?: number): void;
  /** Sends at once something that must arrive even if this request never ends. */
  notify(notice: Notice): void;
}

export interface Driver<Request, Reply> {
  /** A throw ends the process and fails the call. */
  answer(request: Request): Reply;
  /** Slow work that runs once the reply is on its way. A fault in it fails the next call. */
  afterReply?(): void;
  /** Releases the library. */
  close(): void;
}

/** Repeats a blocking call that a signal interrupted. */
function uninterrupted(call: () => number): number {
  for (;;) {
    try {
      return call();
    } catch (error) {
      if (codeOf(error) !== "EINTR") throw error;
    }
  }
}

function send(message: ChildMessage<unknown, unknown>): void {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += uninterrupted(() => writeSync(CHANNEL_FD, bytes, sent));
}

const inbox = Buffer.allocUnsafeSlow(16_384);

/** The next request, or `undefined` once the parent has closed the channel. One is under way at a time. */
function receive(): string | undefined {
  const earlier: Buffer[] = [];
  for (;;) {
    const length = uninterrupted(() => readSync(CHANNEL_FD, inbox, 0, inbox.length, null));
    if (length === 0) return undefined;
    const complete = inbox[length - 1] === 0x0a;
    if (complete && earlier.length === 0) return inbox.toString("utf8", 0, length);
    earlier.push(Buffer.from(inbox.subarray(0, length)));
    if (complete) return Buffer.concat(earlier).toString();
  }
}

function connectToParent<Notice>(hasMarkerFile: boolean): Parent<Notice> {
  const record = Buffer.alloc(MARKER_BYTES);
  let sequence = 0;
  return {
    announce(step, patienceMs = 0) {
      sequence += 1;
      if (!hasMarkerFile) return send({ marker: { sequence, patienceMs, step } });
      encodeMarker(record, sequence, patienceMs, step);
      writeSync(MARKER_FD, record, 0, MARKER_BYTES, 0);
    },
    notify: (notice) => send({ notice }),
  };
}

function tieToParent(parentPid: number): void {
  const control = processControl();
  control.dieWithParent();
  if (process.ppid !== parentPid) process.exit(0);
  // A service manager signals every process of the unit; the parent then ends this one in good order.
  control.ignoreTermination();
  control.disableCoreDumps();
}

/** The whole program of a driver process: answers requests until the parent ends it. */
export async function runDriver<Request, Reply, Notice = never>(
  create: (parent: Parent<Notice>) => Driver<Request, Reply | Promise<Reply>>,
): Promise<never> {
  const [parentPid, markerFile] = process.argv.slice(2);
  let driver: Driver<Request, Reply | Promise<Reply>> | undefined;
  try {
    tieToParent(Number(parentPid));
    const parent = connectToParent<Notice>(markerFile === "marker");
    parent.announce("");
    driver = create(parent);
    for (let line = receive(); line !== undefined; line = receive()) {
      send({ reply: await driver.answer(JSON.parse(line)) });
      driver.afterReply?.();
      parent.announce("");
    }
  } catch (error) {
    // The write fails in turn when the parent has stopped listening.
    try {
      send({ error: messageOf(error) });
    } catch {}
  }
  driver?.close();
  process.exit(0);
}
