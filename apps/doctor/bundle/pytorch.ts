// The Python process that runs the known loads. loads.py says what it can be told.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { findProgram } from "../../../agent/access/tools/find.ts";
import { within } from "../../../common/deadline.ts";
import { Child } from "./child.ts";

/** At the top of the bundle, beside dist. */
const SCRIPT = fileURLToPath(new URL("../../../../loads.py", import.meta.url));

export interface Answer {
  error?: string;
  pytorch?: string;
  workPerSecond?: number;
  launchesPerSecond?: number;
  longestBatchSeconds?: number;
}

interface Session {
  child: Child;
  lines: AsyncIterator<string>;
  /** Its first answer, once that has come. */
  greeting?: Answer;
}

/** After any failure the process is ended, because CUDA may be left broken. The next order starts a new one. */
export class PyTorch {
  readonly #python: string | undefined;
  readonly #script: string;
  #session: Session | undefined;

  constructor(python: string = process.env.PYTHON ?? "python3", script: string = SCRIPT) {
    this.#python = findProgram(python, []);
    this.#script = script;
  }

  /** Importing PyTorch can take long, so it may start well before the first order. It leaves the GPU alone until then. */
  start(): void {
    if (this.#session || !this.#python) return;
    const child = new Child(this.#python, [this.#script]);
    this.#session = { child, lines: createInterface({ input: child.process.stdout })[Symbol.asyncIterator]() };
  }

  /** Resolves once PyTorch is imported, to an answer with its version. */
  async ready(limitMs: number): Promise<Answer> {
    this.start();
    const session = this.#session;
    if (!session) throw new Error("Python was not found; PYTHON names it");
    session.greeting ??= await this.#answer(limitMs);
    return session.greeting;
  }

  async ask(order: string, limitMs: number): Promise<Answer> {
    const end = performance.now() + limitMs;
    await this.ready(limitMs);
    this.#session?.child.process.stdin.write(`${order}\n`);
    return this.#answer(end - performance.now());
  }

  async stop(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.child.stop();
  }

  async #answer(limitMs: number): Promise<Answer> {
    const silence = { error: `Python gave no answer within ${Math.round(limitMs / 1000)} s` };
    const answer: Answer = (this.#session && (await within(nextAnswer(this.#session), limitMs))) ?? silence;
    if (answer.error === undefined) return answer;
    await this.stop();
    throw new Error(answer.error.split("\n", 1)[0]);
  }
}

async function nextAnswer({ child, lines }: Session): Promise<Answer> {
  for (let line = await lines.next(); !line.done; line = await lines.next()) {
    // Libraries print banners and warnings among the answers.
    if (line.value.startsWith('{"')) return JSON.parse(line.value);
  }
  await child.ended;
  return { error: `Python stopped: ${child.failure}` };
}
