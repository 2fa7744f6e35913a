import { basename } from "node:path";
import type { Clock } from "../../../common/clock.ts";
import { firstLine, type Output, parseOutput } from "./output.ts";
import { Quantities } from "./quantity.ts";
import type { ToolRunner } from "./runner.ts";

/** How often a tool that lacked a better form is asked for it again, in case it has been upgraded. */
const RECHECK_MS = 60_000;

/** One vendor command on this machine. */
export interface Tool {
  file: string;
  runner: Pick<ToolRunner, "run">;
  clock: Clock;
}

export interface QuerySpec<T> {
  /** The arguments that ask for it, best form first. Older versions refuse the better ones. */
  forms: readonly (readonly string[])[];
  deadlineMs: number;
  /** `undefined` when the output is not an answer to this query. */
  parse(output: Output, quantities: Quantities): T | undefined;
  /** Its output can hold command lines, so none of it is ever quoted. */
  secret?: boolean;
}

export interface Answer<T> {
  value?: T;
  /** Why there is no value, or what is wrong beside it. */
  problem?: string;
  hung?: boolean;
  unknownUnits?: Iterable<string>;
}

export function commandOf({ file }: Tool, args: readonly string[]): string {
  return `\`${[basename(file), ...args].join(" ")}\``;
}

/** One question to a tool, in the best form that its version answers. */
export class Query<T> {
  readonly #tool: Tool;
  readonly #spec: QuerySpec<T>;
  /** The best form that has ever been answered. */
  #best: number | undefined;
  #recheckAt = 0;

  constructor(tool: Tool, spec: QuerySpec<T>) {
    this.#tool = tool;
    this.#spec = spec;
  }

  async ask(): Promise<Answer<T>> {
    const now = this.#tool.clock.now();
    const first = now < this.#recheckAt ? (this.#best ?? 0) : 0;
    if (first === 0) this.#recheckAt = now + RECHECK_MS;
    let fault: string | undefined;
    for (const [form, args] of this.#spec.forms.entries()) {
      if (form < first) continue;
      const { refused, ...answer } = await this.#attempt(args);
      if (answer.value !== undefined) {
        // Falling back is normal for an old version, but a fault in one that has done better.
        const fellBack = form > (this.#best ?? form);
        if (!fellBack) this.#best = form;
        return fellBack ? { ...answer, problem: fault } : answer;
      }
      if (form >= (this.#best ?? 0)) fault ??= answer.problem;
      if (!refused) return answer;
    }
    return { problem: fault };
  }

  async #attempt(args: readonly string[]): Promise<Answer<T> & { refused?: boolean }> {
    const { deadlineMs, parse, secret } = this.#spec;
    const { stdout, stderr, failure } = await this.#tool.runner.run(this.#tool.file, args, { deadlineMs });
    const says = (detail: string, quote?: string): string =>
      `${commandOf(this.#tool, args)} ${detail}${quote && !secret ? `: ${quote}` : ""}`;
    if (failure && failure.kind !== "refused") return { problem: says(failure.detail), hung: failure.kind === "hung" };

    const output = parseOutput(stdout);
    const complaint = firstLine(stderr) ?? (output.form === "text" ? firstLine(stdout) : undefined);
    if (failure) return { problem: says(failure.detail, complaint), refused: true };
    if (output.form === "broken") return { problem: says(output.detail) };

    const quantities = new Quantities();
    const value = parse(output, quantities);
    if (value === undefined) {
      const detail = stdout.trim() === "" ? "printed nothing" : "printed something other than what was asked for";
      return { problem: says(detail, complaint), refused: true };
    }
    const answer = { value, unknownUnits: quantities.unknownUnits };
    if (output.form === "json" && output.noise) return { ...answer, problem: says("printed a warning", output.noise) };
    const cutShort = output.form === "tables" && output.tables.some((table) => table.cutShort);
    return cutShort ? { ...answer, problem: says("printed a table that is cut short") } : answer;
  }
}
