import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { noFacts } from "../../agent/model/source.ts";
import type { Vendor } from "../../agent/model/vendor.ts";
import { aContext, fakeClock } from "./builders.ts";
import { scratch } from "./processes.ts";
import { SAMPLES } from "./tools.ts";

export const sampleText = (file: string) => readFileSync(join(SAMPLES, file), "utf8");

/** Writes files by their paths under `root`. */
export function writeTree(root: string, files: Record<string, string>) {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
}

/** A vendor's source on a fake clock and an empty /sys. Each `next` comes a second after the one before. */
export async function toolSourceOf(vendor: Vendor, command?: string) {
  const [group] = vendor.sources;
  const clock = fakeClock();
  const sys = scratch();
  const flags = { "sys-root": sys, ...(command && { [group.settings[0].flag]: command }) };
  const [source] = await group.create(aContext(flags, clock));
  onTestFinished(() => source.close!());
  return {
    clock,
    sysfs: (files: Record<string, string>) => writeTree(sys, files),
    async next(afterMs = 1000) {
      clock.advance(afterMs);
      const result = await source.sample(noFacts());
      return { ...result, devices: result.facts?.devices?.map((sample) => sample.device) ?? [] };
    },
  };
}
