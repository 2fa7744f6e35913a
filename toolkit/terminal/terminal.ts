import { type Input, parseInput } from "./input.ts";

// The alternate screen, without cursor or wrapping.
const SCREEN = "\x1b[?1049h\x1b[?25l\x1b[?7l";
// Reports of clicks and pastes.
const REPORTS = "\x1b[?1000h\x1b[?1006h\x1b[?2004h";
const LEAVE = "\x1b[?2026l\x1b[0m\x1b[?2004l\x1b[?1006l\x1b[?1000l\x1b[?7h\x1b[?25h\x1b[?1049l";
const ASK_BACKGROUND = "\x1b]11;?\x1b\\";
/** How long a lone escape byte waits for the rest of a sequence before it counts as the key. */
const ESCAPE_WAIT_MS = 50;
const SEQUENCE_WAIT_MS = 1000;

export interface TerminalEvents {
  input(inputs: Input[]): void;
  /** What was on the screen is gone, as after a resize. */
  lost(): void;
  /** The terminal itself is gone. */
  closed(): void;
}

export interface Terminal {
  write(output: string): void;
  /** Hands the terminal back to the shell until the job is continued. */
  suspend(): void;
  close(): void;
}

/** Takes over the terminal, and gives it back as it was however the process ends. */
export function openTerminal(events: TerminalEvents, askBackground: boolean): Terminal {
  const { stdin, stdout } = process;
  let entered = false;
  let closed = false;
  let rest = "";
  let escapeTimer: NodeJS.Timeout | undefined;

  function switchTo(wanted: boolean): void {
    if (entered === wanted || closed) return;
    entered = wanted;
    if (stdin.isTTY) stdin.setRawMode(wanted);
    // Clicks and pastes are asked for only when we read the keyboard, or the terminal would echo their reports.
    stdout.write(wanted ? SCREEN + (stdin.isTTY ? REPORTS : "") : LEAVE);
  }
  const leave = (): void => switchTo(false);

  function resume(): void {
    if (closed) return;
    process.off("SIGTSTP", stopSelf).on("SIGTSTP", stopSelf);
    // After a SIGSTOP the shell has reset the modes, although we never left.
    leave();
    switchTo(true);
    events.lost();
    // A stopped job is not told of a resize, so Node has to ask for the size again.
    process.kill(process.pid, "SIGWINCH");
  }

  function stop(target: number): void {
    leave();
    process.off("SIGTSTP", stopSelf);
    process.kill(target, "SIGTSTP");
    // Without a job-control shell the signal is discarded and no SIGCONT follows, so we take the screen back ourselves.
    setTimeout(() => {
      if (!entered) resume();
    }, 200).unref();
  }
  const stopSelf = (): void => stop(process.pid);

  function read(text: string): void {
    clearTimeout(escapeTimer);
    const parsed = parseInput(rest + text);
    rest = parsed.rest;
    const giveUp = (): void => {
      if (rest === "\x1b") events.input([{ type: "key", key: "escape" }]);
      rest = "";
    };
    if (rest !== "") escapeTimer = setTimeout(giveUp, rest === "\x1b" ? ESCAPE_WAIT_MS : SEQUENCE_WAIT_MS);
    events.input(parsed.inputs);
  }

  // The monitor runs before Node prints a crash, so the trace lands on the normal screen.
  process.on("exit", leave).on("uncaughtExceptionMonitor", leave).on("SIGTSTP", stopSelf).on("SIGCONT", resume);
  stdout.on("resize", events.lost).on("error", events.closed);
  if (stdin.isTTY) stdin.setEncoding("utf8").on("data", read).on("end", events.closed).on("error", events.closed);
  switchTo(true);
  if (stdin.isTTY && askBackground) stdout.write(ASK_BACKGROUND);

  return {
    write(output) {
      if (entered && output !== "") stdout.write(output);
    },
    // The whole job stops, as it would if the terminal had handled the key: `npx` and `sudo` with it.
    suspend: () => stop(0),
    close() {
      leave();
      closed = true;
      clearTimeout(escapeTimer);
      process.off("SIGTSTP", stopSelf).off("SIGCONT", resume);
      if (stdin.isTTY) stdin.off("data", read).pause();
    },
  };
}

const MAX_COLUMNS = 1000;
const MAX_LINES = 500;

function size(most: number, fallback: number, ...candidates: (number | string | undefined)[]): number {
  return Math.min(most, candidates.map(Number).find((value) => Number.isInteger(value) && value > 0) ?? fallback);
}

/** Columns and lines. A printed frame follows `COLUMNS` and `LINES`; a full screen follows the terminal. */
export function terminalSize(printed = false): [number, number] {
  const { env, stdout } = process;
  return [
    size(MAX_COLUMNS, 80, printed ? env.COLUMNS : undefined, stdout.columns, env.COLUMNS),
    size(MAX_LINES, 24, printed ? env.LINES : undefined, stdout.rows, env.LINES),
  ];
}
