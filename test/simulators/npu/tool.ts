import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratch } from "../../support/processes.ts";

export const FAULTS = ["hang", "exit", "crash", "flood", "cut", "empty", "warning"] as const;
export type Fault = (typeof FAULTS)[number];

/** What a tool prints, by its arguments joined with spaces. It refuses all others, as an older version would. */
export type Answers = Record<string, string>;

/** An executable called `name`, whose answers and faults can change while it is in use. */
export function fakeTool(name: string, answers: Answers, folder = scratch()) {
  const path = join(folder, name);
  const state = `${path}.state`;
  mkdirSync(state);
  const write = (file: string, text: string) => {
    writeFileSync(join(state, "next"), text);
    renameSync(join(state, "next"), join(state, file));
  };
  const lines = (file: string) => readFileSync(join(state, file), "utf8").split("\n").slice(0, -1);
  const runs = () =>
    lines("calls").map((line) => {
      const [pid, locale, ...args] = line.split(" ");
      return { pid: Number(pid), locale, args: args.join(" ") };
    });
  const tool = {
    path,
    folder,
    answer(next: Answers) {
      for (const [args, text] of Object.entries(next)) write(`answer ${args}`, text);
      for (const file of readdirSync(state))
        if (file.startsWith("answer ") && !(file.slice("answer ".length) in next)) rmSync(join(state, file));
    },
    /** No fault heals it. `only` limits the fault to one subcommand, such as `status`. */
    fault: (fault?: Fault, only = "") => write("fault", `${fault ?? ""} ${only}\n`),
    runs,
    /** The arguments of each run so far. */
    calls: () => runs().map((run) => run.args),
    /** What hung runs have started. */
    children: () => lines("children").map(Number),
  };
  for (const file of ["calls", "children"]) write(file, "");
  tool.fault();
  tool.answer(answers);
  symlinkSync(fileURLToPath(new URL("tool.sh", import.meta.url)), path);
  return tool;
}

/** A table with a rule after its headings and after each block of rows. */
export function drawTable(headings: string[], blocks: string[][][], title?: string) {
  const rows = [headings, ...blocks.flat()];
  const widths = headings.map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const rule = `+${widths.map((width) => "-".repeat(width + 2)).join("+")}+`;
  const line = (row: string[]) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  const head = title ? [`+${"-".repeat(rule.length - 2)}+`, `| ${title.padEnd(rule.length - 4)} |`] : [];
  return `${[...head, rule, line(headings), rule, ...blocks.flatMap((block) => [...block.map(line), rule])].join("\n")}\n`;
}
