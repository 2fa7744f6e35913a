import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseSync } from "oxc-parser";

/** One file's import of another file of the project. Both paths start at the project's root. */
export interface Import {
  from: string;
  to: string;
}

/** Every relative import in one file: static, dynamic, re-exported or of types alone. */
export function importsOf(file: string, source: string): Import[] {
  const { module } = parseSync(file, source);
  const imported = module.staticImports.map((statement) => statement.moduleRequest.value);
  const reExported = module.staticExports.flatMap((statement) =>
    statement.entries.flatMap((entry) => entry.moduleRequest?.value ?? []),
  );
  // The parser gives only the place of a dynamic import's argument, which includes its quotes.
  const dynamic = module.dynamicImports.map(({ moduleRequest }) =>
    source.slice(moduleRequest.start + 1, moduleRequest.end - 1),
  );
  return [...new Set([...imported, ...reExported, ...dynamic])]
    .filter((specifier) => specifier.startsWith("."))
    .map((specifier) => ({ from: file, to: join(dirname(file), specifier) }));
}

/** The imports of every TypeScript file under `folders`, which are relative to the working directory. */
export function readImports(folders: readonly string[]): Import[] {
  return folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)))
    .filter((file) => file.endsWith(".ts"))
    .sort()
    .flatMap((file) => importsOf(file, readFileSync(file, "utf8")));
}
