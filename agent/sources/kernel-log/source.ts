import type { Clock } from "../../../common/clock.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { readSmallFile } from "../../access/procfs/files.ts";
import type { Note } from "../../model/snapshot.ts";
import type { Facts, Source, SourceResult } from "../../model/source.ts";
import { LogFollower } from "./follower.ts";
import { type LogInput, openLog } from "./input.ts";
import type { KernelRecord } from "./record.ts";
import { MAX_ERRORS, Tally } from "./tally.ts";

/** How long one turn of reading may keep the agent from its other work. The first has the whole boot to read. */
const TURN_MS = { first: 200, later: 10 };
/** The kernel's buffer may hold only 128 KiB, which a flood fills many times a second. So a busy log is read sooner. */
const BUSY_BYTES = 4096;
const BUSY_PAUSE_MS = 5;
const BUSY_LASTS_MS = 2000;

const RIGHTS_FIX =
  "Reading it needs CAP_SYSLOG, and in a container also access to the device. See docs/health.md for the Helm chart and systemd.";
const FILE_FIX = "Point --kernel-log at /dev/kmsg, or at a file of its records or of dmesg lines.";

const OVERRAN: Note = {
  detail: "the kernel overwrote some records before they were read, so an XID may have been missed",
  fix: "Stop what floods the log, or enlarge it with the kernel's log_buf_len.",
};
const OVERFLOWED: Note = { detail: `there are over ${MAX_ERRORS} different errors, and some are not counted` };

export interface KernelLogOptions {
  file: string;
  /** Many agents are not given the kernel's device, which is no fault unless another log was asked for. */
  isDefault: boolean;
  procRoot: string;
  clock: Clock;
  open?: (file: string) => LogInput;
}

export function kernelLogSource({ file, isDefault, procRoot, clock, open = openLog }: KernelLogOptions): Source {
  let reading: { tally: Tally; follower: LogFollower } | undefined;
  let hasCaughtUp = false;
  let busyUntil = 0;
  let timer: NodeJS.Timeout | undefined;
  const bootTime = clock.wall() - 1000 * Number.parseFloat(readSmallFile(`${procRoot}/uptime`) ?? "");

  /** The kernel's clock drifts from the wall clock, so it dates only what was logged before the agent looked. */
  function timeOf({ time, secondsSinceBoot = Number.NaN }: KernelRecord): number {
    const now = clock.wall();
    const logged = time ?? Math.round(bootTime + 1000 * secondsSinceBoot);
    return !hasCaughtUp && logged < now ? logged : now;
  }

  function takeTurn(follower: LogFollower, limitMs: number): void {
    clearTimeout(timer);
    const { bytes, atEnd } = follower.follow(limitMs);
    if (hasCaughtUp && bytes >= BUSY_BYTES) busyUntil = clock.now() + BUSY_LASTS_MS;
    hasCaughtUp ||= atEnd;
    if (atEnd && clock.now() >= busyUntil) return;
    timer = setTimeout(takeExtraTurn, atEnd ? BUSY_PAUSE_MS : 0, follower).unref();
  }

  function takeExtraTurn(follower: LogFollower): void {
    try {
      takeTurn(follower, TURN_MS.later);
    } catch {
      // The next sample meets the same error, and reports it.
    }
  }

  function unreadable(error: unknown): SourceResult {
    const code = codeOf(error);
    const isDenied = code === "EACCES" || code === "EPERM";
    const cause = isDenied ? "permission denied" : code === "ENOENT" ? "there is no such file" : messageOf(error);
    const isNotGiven = isDefault && !hasCaughtUp;
    return {
      state: isNotGiven ? "absent" : "failed",
      detail: `cannot read ${file}: ${cause}`,
      fix: isDefault ? RIGHTS_FIX : FILE_FIX,
    };
  }

  function start(known: Facts): { tally: Tally; follower: LogFollower } {
    const tally = new Tally(known.state[0]?.stored?.bookmark, timeOf);
    return { tally, follower: new LogFollower(() => open(file), tally) };
  }

  return {
    name: "kernel-log",
    phase: "context",
    sample(known) {
      const limitMs = reading ? TURN_MS.later : TURN_MS.first;
      reading ??= start(known);
      const { tally, follower } = reading;
      let failure: SourceResult | undefined;
      try {
        takeTurn(follower, limitMs);
      } catch (error) {
        failure = unreadable(error);
      }
      const facts = { kernelLog: [tally.facts()] };
      if (failure) return { ...failure, facts };
      if (tally.isCatchingUp) return { state: "degraded", detail: `still reading ${file}`, warming: true, facts };
      if (follower.isForeign) {
        return { state: "failed", detail: `no line of ${file} has the form of a kernel log`, fix: FILE_FIX, facts };
      }
      const notes = [...(follower.overran ? [OVERRAN] : []), ...(tally.overflowed ? [OVERFLOWED] : [])];
      const detail = follower.isEmpty ? `${file}, which is empty` : file;
      return { state: "ok", detail, notes: notes.length > 0 ? notes : undefined, facts };
    },
    close() {
      clearTimeout(timer);
      reading?.follower.close();
    },
  };
}
