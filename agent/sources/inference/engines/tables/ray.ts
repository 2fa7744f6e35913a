import { sglang } from "./sglang.ts";
import type { EngineTable } from "./table.ts";
import { vllm } from "./vllm.ts";

/** Ray's agent serves the series of all the replicas on its node, each with `ray_` in front of the engine's name. */
function underRay(table: EngineTable): EngineTable {
  return {
    ...table,
    title: `${table.title} under Ray Serve`,
    programs: [],
    slotsSetting: undefined,
    cpuSettings: undefined,
    prefixes: table.prefixes.map((prefix) => `ray_${prefix}`),
    rankLabels: ["WorkerId", ...(table.rankLabels ?? [])],
    ranksShareCapacity: false,
  };
}

export const vllmUnderRay = underRay(vllm);
export const sglangUnderRay = underRay(sglang);

export const ray: EngineTable = {
  engine: "ray",
  title: "Ray",
  programs: [{ pattern: /^ray\.dashboard\.agent /, port: { flags: ["--metrics-export-port"], defaults: [] } }],
  isHost: true,
  prefixes: [],
};
