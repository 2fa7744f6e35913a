import { createRequire } from "node:module";
import type { Clock } from "../../../common/clock.ts";
import { messageOf } from "../../../common/errors.ts";
import { inContainer } from "../../access/container.ts";
import { ToolRunner } from "../../access/tools/runner.ts";
import type { Host } from "../../model/host.ts";
import type { Note } from "../../model/snapshot.ts";
import { MAX_FILESYSTEMS, parseInventory } from "./inventory-output.ts";

const REFRESH_MS = 5 * 60_000;
const DEADLINE_MS = 20_000;
/** One-shot commands wait this long for the first inventory. */
const PATIENCE_MS = 3000;

const MODULES = { fsSize: "fs-size", cpu: "cpu", osInfo: "os-info" };
type Call = keyof typeof MODULES;

// Each answer is a line of its own, so a call that hangs costs only itself.
const SCRIPT = `for (const [call, file] of JSON.parse(process.argv[1]))
  require(file)[call]().then((answer) => console.log(JSON.stringify({ [call]: answer })), () => {})`;

/**
 * The OS, the CPU model and disk space, from systeminformation in a short-lived process. Within the agent it would
 * keep several megabytes, and its `statfs` of a dead network mount would block a thread and with it the agent's exit.
 */
export class Inventory {
  readonly #clock: Clock;
  readonly #startedAt: number;
  #runner: ToolRunner | undefined;
  #dueAt = Number.NEGATIVE_INFINITY;
  #host: Host | undefined;
  #notes: Note[] | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#startedAt = clock.now();
  }

  /** What is known now. It starts a refresh when one is due, and never waits for it. */
  current(): { host?: Host; notes?: Note[]; warming: boolean } {
    const now = this.#clock.now();
    if (now >= this.#dueAt) {
      this.#dueAt = now + REFRESH_MS;
      this.#refresh().catch((error: unknown) => {
        this.#notes = [{ detail: `the OS, CPU model and disk space are left out: ${messageOf(error)}` }];
      });
    }
    return { host: this.#host, notes: this.#notes, warming: !this.#host && now - this.#startedAt < PATIENCE_MS };
  }

  async close(): Promise<void> {
    await this.#runner?.close();
  }

  async #refresh(): Promise<void> {
    const wanted: Call[] = ["fsSize"];
    // The CPU and the OS do not change, so they are read once.
    if (!this.#host) wanted.push("cpu", "osInfo");
    const { resolve } = createRequire(import.meta.url);
    const calls = wanted.map((call) => [call, resolve(`systeminformation/${MODULES[call]}`)]);
    this.#runner ??= new ToolRunner();
    const { stdout, failure } = await this.#runner.run(process.execPath, ["-e", SCRIPT, JSON.stringify(calls)], {
      deadlineMs: DEADLINE_MS,
    });
    await this.#runner.rest();
    const { filesystems, os, cpuModel } = parseInventory(stdout);
    // In a container the OS is the image's, and must not pass for the node's.
    const names = inContainer() ? { containerOs: os, cpuModel } : { os, cpuModel };
    this.#host = { ...names, ...this.#host, filesystems: filesystems?.slice(0, MAX_FILESYSTEMS) };
    this.#notes = notesOn(filesystems?.length, failure?.detail);
  }
}

function notesOn(filesystems: number | undefined, failure = "gave no answer"): Note[] | undefined {
  if (filesystems === undefined) {
    const fix = "Look for a mount that does not answer, such as a lost NFS share: `df` hangs on it too.";
    return [{ detail: `disk space is left out: the process that reads it ${failure}`, fix }];
  }
  if (filesystems <= MAX_FILESYSTEMS) return undefined;
  return [{ detail: `only the ${MAX_FILESYSTEMS} largest filesystems are shown` }];
}
