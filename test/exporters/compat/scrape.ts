import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { settingsFrom } from "../../../common/settings/setting.ts";
import { loadCompat } from "../../../exporters/compat/index.ts";
import { createRenderer } from "../../../exporters/prometheus/render.ts";
import { aSnapshot } from "../../support/builders.ts";
import { parseMetrics } from "../../support/metrics.ts";
import { scratch } from "../../support/processes.ts";

/** The compatibility series of a snapshot, and the notes, under these flags. */
export async function scrape(flags: Record<string, string>, snapshot: Partial<Snapshot>) {
  const { families, notes } = await loadCompat(settingsFrom(flags));
  return { ...parseMetrics(createRenderer(families, "prometheus")(aSnapshot(snapshot)).toString()), notes };
}

export function countersFile(content: string | Buffer) {
  const file = join(scratch(), "counters.csv");
  writeFileSync(file, content);
  return file;
}

export function heldBy(uuid: string, pod: string, fields: object = {}) {
  return { uuid, namespace: "team-a", pod, container: "main", resource: "example.com/device", ...fields };
}
