// A command line can hold secrets. This file lets out only the name of what runs, and gives up wherever it is not
// certain that a word is that name.
import { basename, dirname } from "node:path";

/** What a command line says of a process. */
export interface Command {
  /** A script's base name, a module that Python runs with `-m`, or the base name of a compiled program. */
  program?: string;
  /**
   * - `launcher`: it starts the ranks of one job.
   * - `wrapper`: a shell script or the like, which may stand between a launcher and a rank.
   * - `worker`: it works for the Python process that started it, and its command line names no program.
   */
  role: "launcher" | "wrapper" | "worker" | "python" | "other";
}

const PYTHON = /^(?:python|pypy)[\d.]*[dmtw]?$/;
const SHELL = /^(?:ba|da|z|k|a)?sh$/;
const WRAPPER = /^(?:time|timeout|uv|nsys)$/;
/** The last is TGI's, whose name the kernel cuts to 15 bytes. */
const NATIVE_LAUNCHER = /^(?:mpirun.*|mpiexec.*|orterun|orted|prterun|prted|hydra_pmi_proxy|text-generation)$/;
const PYTHON_LAUNCHER =
  /^(?:torchrun|horovodrun|deepspeed|accelerate(?:-launch)?|torch\.distributed\.(?:run|launch)|deepspeed\.launcher\.\w+|accelerate\.commands\.\w+|paddle\.distributed\.launch)$/;
/** `srun`'s tasks are children of the daemon of a numbered step. The steps `batch` and `interactive` hold a shell. */
const SLURM_STEP = /^slurmstepd: \[\w+\.\d+[\] ]/;
/** The titles of vLLM's and SGLang's workers, such as `VLLM::Worker_TP0`. */
const ENGINE_WORKER = /^(?:vllm|sglang|sgl_\w+)::/i;
const WORKER_CODE = /^(?:from multiprocessing\.|import sys; ?from multiprocessing\.)/;
const WORKER_MODULE = /^joblib\.externals\.loky\./;

/** The file endings of the scripts of the interpreters other than Python. */
const SCRIPT_ENDINGS = new Map([
  ["node", /\.[cm]?[jt]s$/],
  ["julia", /\.jl$/],
  ["ruby", /\.rb$/],
  ["perl", /\.pl$/],
]);
const PYTHON_ENDING = /\.(?:py[cwz]?|pex)$/;
const FILE_NAME = /^[^\p{C}/]{1,128}$/u;
const MODULE_NAME = /^[\p{L}\p{N}_.-]{1,128}$/u;

/** Any number of Python's options that take no value, and then at most one that does, with the value if it is joined. */
const PYTHON_OPTIONS = /^-[bBdEiIOPqRsStuvx]*(?:([cmWX])(.*))?$/s;

type PythonTarget = { kind: "script" | "module" | "code"; text: string };

/** What Python was told to run. It is `undefined` for standard input, and after an option that we do not know. */
function pythonTarget(words: readonly string[]): PythonTarget | undefined {
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined && word !== "-"; word = rest.shift()) {
    if (!word.startsWith("-")) return { kind: "script", text: word };
    if (word === "--") return { kind: "script", text: rest[0] ?? "" };
    if (word === "--check-hash-based-pycs") {
      rest.shift();
      continue;
    }
    const options = PYTHON_OPTIONS.exec(word);
    if (!options) return undefined;
    const [, letter, joined] = options;
    if (!letter) continue;
    const value = joined || (rest.shift() ?? "");
    if (letter === "c") return { kind: "code", text: value };
    if (letter === "m") return { kind: "module", text: value };
  }
  return undefined;
}

/** Python also runs folders, so a path without a script's ending counts only where it is plainly a command. */
function pythonScriptName(path: string, kernelName: string): string | undefined {
  const name = basename(path);
  if (path.endsWith("/") || !FILE_NAME.test(name)) return undefined;
  const isCommand = /^s?bin$/.test(basename(dirname(path))) || name.slice(0, 15) === kernelName;
  return PYTHON_ENDING.test(name) || isCommand ? name : undefined;
}

function pythonCommand(words: readonly string[], kernelName: string): Command {
  const target = pythonTarget(words);
  if (!target) return { role: "python" };
  if (target.kind === "code") return { role: WORKER_CODE.test(target.text) ? "worker" : "python" };
  if (target.kind === "module" && WORKER_MODULE.test(target.text)) return { role: "worker" };
  const program =
    target.kind === "script" ? pythonScriptName(target.text, kernelName) : MODULE_NAME.exec(target.text)?.[0];
  return { program, role: PYTHON_LAUNCHER.test(program ?? "") ? "launcher" : "python" };
}

/** Only options of the form `--name=value` are passed over, because any other may take the next word as its value. */
function otherScriptName(words: readonly string[], ending: RegExp): string | undefined {
  const path = words.find((word) => !/^--(?!eval|print)[\w-]+=/.test(word)) ?? "";
  const name = basename(path);
  return !path.startsWith("-") && ending.test(path) && FILE_NAME.test(name) ? name : undefined;
}

/** From the text of `/proc/PID/cmdline`, and the kernel's name for the process. */
export function parseCommand(commandLine: string, kernelName: string): Command {
  const [first = "", ...words] = commandLine.replace(/\0$/, "").split("\0");
  if (SLURM_STEP.test(first)) return { role: "launcher" };
  if (ENGINE_WORKER.test(first)) return { role: "worker" };
  // A process that sets its title makes one word of it, in which a program cannot be told from an argument.
  if (/\s/.test(first) && words.every((word) => word === "")) return { role: "other" };
  const executable = basename(first);
  if (PYTHON.test(executable)) return pythonCommand(words, kernelName);
  if (NATIVE_LAUNCHER.test(kernelName)) return { role: "launcher" };
  if (WRAPPER.test(executable)) return { role: "wrapper" };
  if (SHELL.test(executable)) {
    // A shell with no script and no command is one that a person types into.
    return { role: words.some((word) => !word.startsWith("-")) ? "wrapper" : "other" };
  }
  const ending = SCRIPT_ENDINGS.get(executable);
  if (ending) return { program: otherScriptName(words, ending), role: "other" };
  // The kernel's name proves that the first word still is the executable's path, and the word has all of that name.
  const isExecutable = executable.slice(0, 15) === kernelName && /^[\w.+-]{1,128}$/.test(executable);
  return { program: isExecutable ? executable : undefined, role: "other" };
}
