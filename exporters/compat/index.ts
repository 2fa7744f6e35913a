import { option, type Setting, type Settings } from "../../common/settings/setting.ts";
import { listOf, oneOf, path } from "../../common/settings/values.ts";
import type { Compat } from "./compat.ts";

const compat = option({
  flag: "compat",
  placeholder: "EXPORTER,…",
  help: "also serve these exporters' metric names: dcgm, dcgm-4.9, rbln, furiosa, airm",
  type: listOf(oneOf(["dcgm", "dcgm-4.9", "rbln", "furiosa", "airm"])),
});

const dcgmCounters = option({
  flag: "dcgm-counters",
  placeholder: "FILE",
  help: "serve exactly the DCGM names in this dcgm-exporter counters CSV",
  type: path,
});

export const compatSettings: readonly Setting<unknown>[] = [compat, dcgmCounters];

export async function loadCompat(setting: Settings): Promise<Compat> {
  const wanted = setting(compat) ?? [];
  const file = setting(dcgmCounters);
  const generations = wanted.filter((name) => name === "dcgm" || name === "dcgm-4.9");
  const parts: Compat[] = [];
  if (file !== undefined) {
    const [{ readCounters }, { dcgmCompat }] = await Promise.all([import("./counters-file.ts"), import("./dcgm.ts")]);
    parts.push(dcgmCompat(readCounters(file)));
  } else if (generations.length > 0) {
    const { dcgmCompat, defaultCounters } = await import("./dcgm.ts");
    parts.push(dcgmCompat(generations.flatMap(defaultCounters)));
  }
  if (wanted.includes("rbln")) parts.push((await import("./rbln.ts")).RBLN);
  if (wanted.includes("furiosa")) parts.push((await import("./furiosa.ts")).FURIOSA);
  if (wanted.includes("airm")) parts.push((await import("./airm.ts")).AIRM);
  return {
    families: parts.flatMap((part) => part.families),
    notes: parts.flatMap((part) => part.notes),
    extras: parts.flatMap((part) => part.extras ?? []),
  };
}
