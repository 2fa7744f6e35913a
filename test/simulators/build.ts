import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/processes.ts";

const SHARED = join(ROOT, "test/simulators");
const CACHE = join(ROOT, "node_modules/.cache/simulators");

/** Puts a file in place in one step, so that a parallel reader never sees half of it. */
function publish(path: string, write: (temporary: string) => void) {
  const temporary = `${path}.${randomUUID()}`;
  write(temporary);
  renameSync(temporary, path);
}

/** Compiles the C files of `test/simulators/NAME` with the scenario reader, once for each content, to `target`. */
export function installSimulator(name: string, target: string, flags: string[] = []) {
  const files = [SHARED, join(SHARED, name)]
    .flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)))
    .filter((file) => /\.[ch]$/.test(file));
  const hash = createHash("sha256").update(flags.join(" "));
  for (const file of files) hash.update(readFileSync(file));
  const built = join(CACHE, `${name}-${hash.digest("hex").slice(0, 16)}.so`);
  if (!existsSync(built)) {
    mkdirSync(CACHE, { recursive: true });
    const options = ["-shared", "-fPIC", "-O1", "-Wall", `-I${SHARED}`, ...flags];
    const sources = files.filter((file) => file.endsWith(".c"));
    publish(built, (output) => execFileSync(process.env.CC ?? "cc", [...options, ...sources, "-ldl", "-o", output]));
  }
  publish(target, (temporary) => copyFileSync(built, temporary));
}

/** Replaces the scenario of the simulator that is installed in `folder`. It is read within 20 ms. */
export function writeScenario(folder: string, scenario: object) {
  publish(join(folder, "scenario.json"), (temporary) => writeFileSync(temporary, JSON.stringify(scenario)));
}
