import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { environment, MAIN } from "./command.ts";
import { eventually, scratch } from "./processes.ts";
import { tool } from "./tools.ts";
import { positionOf } from "./top.ts";

export const ACCELENS = `'${process.execPath}' '${MAIN}'`;

interface Options {
  columns?: number;
  rows?: number;
  env?: Record<string, string | undefined>;
}

/** Types `command` into a shell in a tmux server of its own, and ends that server after `use`. */
export async function inTmux(command: string, options: Options, use: (pane: Pane) => Promise<void>) {
  const pane = paneIn(scratch(), options.env);
  const config = join(pane.folder, "tmux.conf");
  writeFileSync(config, "set -g status off\nset -g set-clipboard on\nset -g default-terminal tmux-256color\n");
  const size = ["-x", String(options.columns ?? 120), "-y", String(options.rows ?? 40)];
  await pane.tmux("-f", config, "new-session", "-d", ...size, "-c", pane.folder, "bash", "--norc", "--noprofile");
  try {
    await pane.run(command);
    await use(pane);
  } finally {
    await pane.tmux("kill-server");
  }
}

export type Pane = ReturnType<typeof paneIn>;

function paneIn(folder: string, extra: Options["env"]) {
  const unset = {
    TMUX: undefined,
    DISPLAY: undefined,
    WAYLAND_DISPLAY: undefined,
    NO_COLOR: undefined,
    COLORTERM: undefined,
  };
  const env = environment({ ...unset, LC_ALL: "C.UTF-8", HISTFILE: "/dev/null", ...extra });
  const tmux = async (...args: string[]) =>
    (await promisify(execFile)(tool("tmux"), ["-u", "-S", join(folder, "socket"), ...args], { env })).stdout;
  const screen = (...flags: string[]) => tmux("capture-pane", "-p", ...flags);
  const holds = (text: string, wanted: string | RegExp) =>
    typeof wanted === "string" ? text.includes(wanted) : wanted.test(text);
  const waitFor = (wanted: string | RegExp, present: boolean) =>
    eventually(async () => {
      const text = await screen();
      if (holds(text, wanted) !== present) throw new Error(`${present ? "no" : "still"} ${wanted} in\n${text}`);
      return text;
    });
  const type = (text: string) => tmux("send-keys", "-l", "--", text);
  return {
    folder,
    tmux,
    screen,
    type,
    keys: (...names: string[]) => tmux("send-keys", ...names),
    run: (line: string) => type(`${line}\r`),
    shows: (wanted: string | RegExp) => waitFor(wanted, true),
    hides: (wanted: string | RegExp) => waitFor(wanted, false),
    format: async (format: string) => (await tmux("display-message", "-p", format)).trim(),
    /** Sends what a terminal sends for a press and a release of the left button. */
    async click(text: string) {
      const { x, y } = positionOf(await waitFor(text, true), text);
      await type(`\x1b[<0;${x + 1};${y + 1}M\x1b[<0;${x + 1};${y + 1}m`);
    },
  };
}
