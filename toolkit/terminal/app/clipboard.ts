import { spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { codeOf } from "../../../common/errors.ts";

/** Many terminals drop a longer OSC 52 sequence without a word. This is 100,000 bytes of base64. */
export const MAX_OSC52_BYTES = 74_994;
const TOOL_DEADLINE_MS = 2000;

function clipboardTools(env: NodeJS.ProcessEnv): string[][] {
  const tools: string[][] = [];
  if (env.WAYLAND_DISPLAY) tools.push(["wl-copy"]);
  if (env.DISPLAY) tools.push(["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"]);
  if (process.platform === "darwin") tools.push(["pbcopy"]);
  // As it is set up by default, tmux ignores a program's OSC 52, but sends its own buffer on.
  if (env.TMUX) tools.push(["tmux", "load-buffer", "-w", "-"]);
  return tools;
}

function pipeInto([command = "", ...args]: readonly string[], text: string): Promise<boolean> {
  return new Promise((done) => {
    const child = spawn(command, args, {
      stdio: ["pipe", "ignore", "ignore"],
      timeout: TOOL_DEADLINE_MS,
      killSignal: "SIGKILL",
    });
    child.on("error", () => done(false)).on("exit", (status) => done(status === 0));
    child.stdin?.on("error", () => {}).end(text);
  });
}

/** Sends the text to the terminal and to the first local tool that takes it, and returns the ways that were used. */
export async function copyToClipboard(text: string, write: (output: string) => void): Promise<string[]> {
  const bytes = Buffer.from(text);
  const ways = bytes.length <= MAX_OSC52_BYTES ? ["OSC 52"] : [];
  if (ways.length > 0) write(`\x1b]52;c;${bytes.toString("base64")}\x07`);
  for (const tool of clipboardTools(process.env)) {
    if (await pipeInto(tool, text)) return [...ways, tool[0] ?? ""];
  }
  if (ways.length === 0) throw new Error("too large for the terminal's clipboard: filter the table, or save it");
  return ways;
}

/** Writes a new file in the working directory, never over another, and returns its name. */
export async function saveToFile(text: string, extension: string): Promise<string> {
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  for (let attempt = 1; ; attempt++) {
    const name = `accelens-${stamp}${attempt > 1 ? `-${attempt}` : ""}.${extension}`;
    try {
      await writeFile(resolve(name), text, { flag: "wx" });
      return name;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}
