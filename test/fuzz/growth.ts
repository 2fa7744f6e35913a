// Checks that each parser's CPU time grows no faster than its input. It is timed, so `npm run fuzz` runs it, not `npm test`.
import { PARSERS, type Parser } from "./parsers.ts";

const SCREEN_BYTES = 16 * 1024;
/** A parser that is quadratic takes far longer than this at the screening size. */
const SUSPECT_MS = 6;
/** Four times the input costs a linear parser 4 times as much, and a quadratic one 16 times. */
const WORST_GROWTH = 10;
const NOTICEABLE_MS = 150;
/** The slowest inputs of each parser are also run at its size limit. */
const AT_LIMIT = 3;
/** A linear parser that takes this long is not tried on more. */
const ENOUGH_MS = 1500;
const RUNS = [
  " ",
  "\t",
  "\n",
  "\r",
  "\0",
  "0",
  "9",
  "a",
  "é",
  ".",
  "-",
  "/",
  ":",
  ",",
  "=",
  "|",
  "\\",
  '"',
  "[",
  "{",
  "(",
  "1.",
  "a ",
  '{"a":',
];

interface Input {
  description: string;
  text(bytes: number): string;
}

/** Lengthens a valid input at each of its token boundaries: with a run, or with what follows there, again and again. */
function* inputsFrom(seed: string): Generator<Input> {
  const cuts = [...seed.matchAll(/[A-Za-z]+|\d+|\s+|[\s\S]|$/g)].map(({ index }) => index);
  for (const [place, at] of cuts.entries()) {
    const lineEnd = seed.indexOf("\n", at) + 1 || seed.length;
    const repeats = [1, 2, 4, 8].map((tokens) => seed.slice(at, cuts[place + tokens])).concat(seed.slice(at, lineEnd));
    for (const unit of new Set([...RUNS, ...repeats].filter(Boolean))) {
      // What comes after a run decides whether a pattern backtracks, so it is also followed by nonsense.
      const rest = (place + unit.length) % 2 ? seed.slice(at) : `!${seed.slice(at)}`;
      const numbered = repeats.includes(unit) && unit.length > 4 && /\d/.test(unit);
      const description = `${JSON.stringify(unit.slice(0, 40))} repeated after ${JSON.stringify(seed.slice(Math.max(0, at - 30), at))}`;
      const run = (bytes: number) => {
        const count = Math.ceil((bytes - seed.length) / (Buffer.byteLength(unit) + (numbered ? 6 : 0)));
        // Distinct entries fill the tables that equal ones would not.
        return numbered
          ? Array.from({ length: count }, (_, n) => unit.replace(/\d+/, `${n}`)).join("")
          : unit.repeat(count);
      };
      yield { description, text: (bytes) => seed.slice(0, at) + run(bytes) + rest };
    }
  }
}

async function cpuMs({ parse, refuses }: Parser, text: string) {
  const before = process.cpuUsage();
  try {
    await parse(text);
  } catch (error) {
    if (!refuses || error instanceof TypeError || error instanceof RangeError) throw error;
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** The better of two runs, since a collection or a compilation may fall into one. */
async function steadyMs(parser: Parser, text: string) {
  return Math.min(await cpuMs(parser, text), await cpuMs(parser, text));
}

async function growthFault(parser: Parser, input: Input) {
  const bytes = Math.min(4 * SCREEN_BYTES, parser.limit);
  const [small, large] = [await steadyMs(parser, input.text(bytes / 4)), await steadyMs(parser, input.text(bytes))];
  const grows = large > NOTICEABLE_MS && large > WORST_GROWTH * small;
  return grows ? `${Math.round(small)} ms for ${bytes / 4} bytes, and ${Math.round(large)} ms for ${bytes}` : undefined;
}

/** By steps, so that a fault shows before it takes hours. */
async function towardsLimit(parser: Parser, input: Input) {
  let last = { bytes: SCREEN_BYTES, ms: await cpuMs(parser, input.text(SCREEN_BYTES)) };
  while (last.bytes < parser.limit && last.ms < ENOUGH_MS) {
    const bytes = Math.min(4 * last.bytes, parser.limit);
    const ms = await cpuMs(parser, input.text(bytes));
    if (ms > ENOUGH_MS && ms > WORST_GROWTH * last.ms)
      throw new Error(`${Math.round(last.ms)} ms for ${last.bytes} bytes, and ${Math.round(ms)} ms for ${bytes}`);
    last = { bytes, ms };
  }
  return last;
}

/** Stops at a parser's first fault, since its like would follow at every other place. */
async function check(
  parser: Parser,
  share: number,
  seed: number,
): Promise<{ inputs: number; slowest?: string; fault?: string }> {
  const all = parser.seeds.flatMap((text) => [...inputsFrom(text)]);
  const stride = Math.ceil(all.length / share) | 1;
  const chosen = all.filter((_, index) => (index + seed) % stride === 0);
  const timed: { input: Input; ms: number }[] = [];
  let current = chosen[0];
  let slowest = { bytes: 0, ms: 0 };
  try {
    for (const input of chosen) {
      current = input;
      const ms = await cpuMs(parser, input.text(SCREEN_BYTES));
      timed.push({ input, ms });
      const fault = ms > SUSPECT_MS * (parser.slow ?? 1) && (await growthFault(parser, input));
      if (fault) throw new Error(fault);
    }
    for (const { input } of timed.sort((a, b) => b.ms - a.ms).slice(0, AT_LIMIT)) {
      current = input;
      const { bytes, ms } = await towardsLimit(parser, input);
      if (ms > slowest.ms) slowest = { bytes, ms };
    }
    return { inputs: timed.length, slowest: `slowest ${Math.round(slowest.ms)} ms for ${slowest.bytes / 1024} KiB` };
  } catch (error) {
    return { inputs: timed.length, fault: `${current.description}: ${String(error).slice(0, 200)}` };
  }
}

const names = process.argv.slice(2);
for (const [name, parser] of Object.entries(PARSERS)) {
  if (names.length > 0 && !names.some((part) => name.includes(part))) continue;
  const share = Number(process.env.FUZZ_RUNS ?? 2000) / (parser.slow ?? 1);
  const { inputs, slowest, fault } = await check(parser, share, Number(process.env.FUZZ_SEED ?? 1));
  console.log(`${fault ? "FAULT" : "ok   "} ${name}: ${inputs} large inputs; ${fault ?? slowest}`);
  if (fault) process.exitCode = 1;
}
