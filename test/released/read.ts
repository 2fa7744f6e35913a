// Reads names and figures out of what the product prints and ships. It shares no code with the product.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { run } from "../support/command.ts";
import { ROOT } from "../support/processes.ts";

export const fixture = (name: string) => join(ROOT, "test/released/fixtures", name);
export const fixtureJson = (name: string) => JSON.parse(readFileSync(fixture(name), "utf8"));
export const shipped = (path: string) => readFileSync(join(ROOT, path), "utf8");

export const unique = (names: string[]) => [...new Set(names)].sort();
export const missing = (released: string[], present: string[]) => released.filter((name) => !present.includes(name));
export const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]);

/** What a command prints. It rejects unless the command succeeds. */
export async function output(args: string[], env: Record<string, string> = {}) {
  const { code, stdout, stderr } = await run(args, { env });
  if (code !== 0) throw new Error(`accelens ${args.join(" ")} exited with ${code}: ${stderr}`);
  return stdout;
}

/** Every field with its JSON type, such as `devices[].powerWatts: number`. */
export function fieldsOf(value: any, path = ""): string[] {
  if (Array.isArray(value)) return unique([`${path}: array`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))]);
  if (value === null || typeof value !== "object") return [`${path}: ${value === null ? "null" : typeof value}`];
  return unique(Object.entries(value).flatMap(([key, item]) => fieldsOf(item, path ? `${path}.${key}` : key)));
}

/** The short and long flags that a `--help` page lists. */
export function flagsOf(help: string) {
  return unique(captures(help, /^ +((?:-\w, )?--[\w-]+)/gm).flatMap((flags) => flags.split(", ")));
}

/** The words that flags accept, such as `--tab health`, from docs/configuration.md. */
export function documentedChoices() {
  const rows = shipped("docs/configuration.md").matchAll(/^\| `(--[\w-]+).*(?:one of|stages from) ([^|]+)\|$/gm);
  return unique([...rows].flatMap(([, flag, words]) => words.split(",").map((word) => `${flag} ${word.trim()}`)));
}

/** Each family of docs/metrics.md as `NAME TYPE`, and each of its labels as `NAME{LABEL}`. */
export function documentedSeries() {
  const names: string[] = [];
  let shared: string[] = [];
  for (const line of shipped("docs/metrics.md").split("\n")) {
    if (line.startsWith("## ")) shared = [];
    if (line.startsWith("All have the label")) shared = captures(line, /`(\w+)`/g);
    const [, name, type, labels] = /^\| `(\w+)` \| (gauge|counter|histogram) \|[^|]*\|([^|]*)\|/.exec(line) ?? [];
    if (!name) continue;
    names.push(`${name} ${type}`, ...[...shared, ...captures(labels, /`(\w+)`/g)].map((label) => `${name}{${label}}`));
  }
  return unique(names);
}

/** The families of a scrape as `NAME TYPE`. */
export const typesOf = (scrape: string) => captures(scrape, /^# TYPE (.+)$/gm);

function schemaPaths(schema: any, prefix = ""): string[] {
  return Object.entries<any>(schema.properties ?? {}).flatMap(([key, inner]) => [
    prefix + key,
    ...(inner.enum ?? []).map((choice: unknown) => `${prefix}${key}=${choice}`),
    ...schemaPaths(inner, `${prefix}${key}.`),
  ]);
}

/** The names in shipped files that users' own files and links refer to. */
export function shippedNames(): Record<string, string[]> {
  const filesIn = (folder: string, extension: string) =>
    readdirSync(join(ROOT, folder)).filter((file) => file.endsWith(extension));
  const rules = filesIn("prometheus/rules", ".yml")
    .flatMap((file) => parse(shipped(`prometheus/rules/${file}`)).groups)
    .flatMap((group) => group.rules);
  return {
    programs: Object.keys(JSON.parse(shipped("package.json")).bin),
    choices: documentedChoices(),
    chartValues: schemaPaths(JSON.parse(shipped("daemonset/chart/values.schema.json"))),
    presets: filesIn("daemonset/chart/presets", ".yaml"),
    alerts: unique(rules.flatMap((rule) => rule.alert ?? [])),
    recordingRules: unique(rules.flatMap((rule) => rule.record ?? [])),
    runbookAnchors: captures(shipped("docs/alerts.md"), /^#+ (\w+)$/gm).map((heading) => heading.toLowerCase()),
    dashboards: filesIn("dashboards", ".json").map(
      (file) => `${file} ${JSON.parse(shipped(`dashboards/${file}`)).uid}`,
    ),
    series: documentedSeries(),
  };
}

/** A screen that is large enough for `top` to cut nothing off. */
export const SCREEN = { COLUMNS: "200", LINES: "400", LC_ALL: "C.UTF-8" };

/** For each frame of the Table tab in `text`, the column "Now" by `SOURCE: SERIES`. */
export function tablesOf(text: string) {
  return text
    .split(/^Source +Series +Now.*$/m)
    .slice(1)
    .map((frame) => {
      const rows = frame
        .split(/\n\s*\n/)[0]
        .trim()
        .split("\n");
      const cells = rows.map((row) => row.split(/ {2,}/));
      return Object.fromEntries(cells.map(([source, series, now]) => [`${source}: ${series}`, now]));
    });
}
