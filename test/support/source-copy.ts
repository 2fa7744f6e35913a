import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FLOORS } from "../../scripts/imports/floors.ts";
import { ROOT, scratch, start } from "./processes.ts";

/** A scratch copy of the product's source, to find out what a contributor's change would do. */
export function sourceCopy() {
  const root = scratch();
  for (const name of [...FLOORS, "package.json", "tsconfig.json", "tsconfig.build.json"]) {
    cpSync(join(ROOT, name), join(root, name), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), join(root, "node_modules"));
  return {
    root,
    replace(file: string, old: string | RegExp, replacement: string) {
      const text = readFileSync(join(root, file), "utf8");
      const changed = text.replace(old, replacement);
      if (changed === text) throw new Error(`${file} does not contain ${old}`);
      writeFileSync(join(root, file), changed);
    },
    /** Writes dist/ whether or not the types are right, and returns what the compiler found. */
    async build() {
      const args = ["--project", "tsconfig.build.json", "--noCheck", "false", "--pretty", "false"];
      return (await start(join(ROOT, "node_modules/.bin/tsc"), args, { cwd: root }).exited).stdout;
    },
  };
}
