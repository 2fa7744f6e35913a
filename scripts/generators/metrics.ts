import { ACCOUNT_FAMILIES } from "../../exporters/catalog/accounts.ts";
import { AGENT_FAMILIES, SELF_METRICS } from "../../exporters/catalog/agent.ts";
import { DEVICE_FAMILIES, PARTITION_FAMILIES } from "../../exporters/catalog/devices.ts";
import { ENGINE_FAMILIES } from "../../exporters/catalog/engines.ts";
import type { Family } from "../../exporters/catalog/family.ts";
import { HEALTH_FAMILIES } from "../../exporters/catalog/health.ts";
import { HOST_FAMILIES } from "../../exporters/catalog/host.ts";
import { PROCESS_FAMILIES, WORKLOAD_FAMILIES } from "../../exporters/catalog/workloads.ts";
import { type Generator, markdownTable, withBlocks } from "../generated.ts";

type Listed = Pick<Family, "name" | "type" | "unit" | "help" | "labels"> & Partial<Pick<Family, "scope">>;

const code = (names: readonly string[]): string => names.map((name) => `\`${name}\``).join(", ");

/** Labels that all the families share are named once, above their table. */
function section(families: readonly Listed[]): string {
  const labelsOf = ({ scope, labels = [] }: Listed): string[] => [...(scope?.labels ?? []), ...labels];
  const shared = families.map(labelsOf).reduce((common, labels) => common.filter((label) => labels.includes(label)));
  const rows = families.map((family) => [
    code([family.name]),
    family.type,
    family.unit?.replaceAll("_", " ") ?? "",
    code(labelsOf(family).filter((label) => !shared.includes(label))),
    family.help,
  ]);
  const table = markdownTable(["Family", "Type", "Unit", "Labels", "Meaning"], rows);
  return shared.length > 0
    ? `All have the ${shared.length > 1 ? "labels" : "label"} ${code(shared)}.\n\n${table}`
    : table;
}

export const generate: Generator = () => ({
  "docs/metrics.md": withBlocks("docs/metrics.md", {
    devices: section(DEVICE_FAMILIES),
    partitions: section(PARTITION_FAMILIES),
    workloads: section([...WORKLOAD_FAMILIES, ...ACCOUNT_FAMILIES]),
    processes: section(PROCESS_FAMILIES),
    engines: section(ENGINE_FAMILIES),
    health: section(HEALTH_FAMILIES),
    host: section(HOST_FAMILIES),
    agent: section([...AGENT_FAMILIES, ...SELF_METRICS]),
  }),
});
