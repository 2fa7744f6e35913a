import { ACCOUNT_FAMILIES } from "./accounts.ts";
import { AGENT_FAMILIES } from "./agent.ts";
import { DEVICE_FAMILIES, PARTITION_FAMILIES } from "./devices.ts";
import { ENGINE_FAMILIES } from "./engines.ts";
import type { Family } from "./family.ts";
import { HEALTH_FAMILIES } from "./health.ts";
import { HOST_FAMILIES } from "./host.ts";
import { PROCESS_FAMILIES, WORKLOAD_FAMILIES } from "./workloads.ts";

export function catalog({ perProcess }: { perProcess: boolean }): Family[] {
  return [
    ...DEVICE_FAMILIES,
    ...PARTITION_FAMILIES,
    ...WORKLOAD_FAMILIES,
    ...ACCOUNT_FAMILIES,
    ...(perProcess ? PROCESS_FAMILIES : []),
    ...ENGINE_FAMILIES,
    ...HEALTH_FAMILIES,
    ...HOST_FAMILIES,
    ...AGENT_FAMILIES,
  ];
}
