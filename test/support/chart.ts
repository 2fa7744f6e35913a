import { execFile } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parseAllDocuments } from "yaml";
import { ROOT, scratch } from "./processes.ts";
import { tool } from "./tools.ts";

export const CHART = join(ROOT, "daemonset/chart");
export const MANIFEST = join(ROOT, "daemonset/accelens.yaml");
export const PRESETS = readdirSync(join(CHART, "presets")).map((file) => file.replace(".yaml", ""));

export const preset = (name: string) => ["-f", join(CHART, `presets/${name}.yaml`)];

export function valuesFile(values: object) {
  const file = join(scratch(), "values.json");
  writeFileSync(file, JSON.stringify(values));
  return ["-f", file];
}

/** Runs a program that sees nothing of the user's own cluster. It rejects with the program's stderr. */
export async function runTool(program: string, args: string[], { input = "", env = {} } = {}) {
  const options = { env: { PATH: process.env.PATH, HOME: scratch(), ...env }, maxBuffer: 2 ** 26 };
  const running = promisify(execFile)(program, args, options);
  running.child.stdin!.on("error", () => {}).end(input);
  return (await running).stdout;
}

export function objectsIn(text: string) {
  const all = parseAllDocuments(text).flatMap((document) => {
    if (document.errors.length > 0) throw document.errors[0];
    return document.toJS() ?? [];
  });
  const ofKind = (kind: string) => all.filter((object) => object.kind === kind);
  const pod = ofKind("DaemonSet")[0]?.spec.template.spec;
  return { all, ofKind, pod, container: pod?.containers[0] };
}

export async function render(args: string[] = [], chart = CHART) {
  return objectsIn(await runTool(tool("helm"), ["template", "accelens", chart, ...args]));
}
