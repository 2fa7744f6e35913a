// The plan for the figures that say whether a GPU is sound: its memory, its fabric, and what the driver wants done.
import { errorName, FABRIC, FIELD, NVML } from "../../../../../native-bindings/nvml/constants.ts";
import type { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import { type FabricInfo, fabricInfo } from "../../../../../native-bindings/nvml/fabric.ts";
import { type Field, type FieldValues, readFields } from "../../../../../native-bindings/nvml/fields.ts";
import type { DeviceCounters, Fabric, FabricHealth, FabricState, RecoveryAction } from "../../../../model/device.ts";
import { ifAny } from "../values.ts";
import { EVERY, type PlannedRead } from "./schedule.ts";
import { flag } from "./units.ts";

const RECOVERY_ACTION: Field = { id: FIELD.GET_GPU_RECOVERY_ACTION };
/** It came with driver 595, after the header that our constants are checked against. */
const RECOVER_IMEX_DOMAIN = 5;
const RECOVERY_ACTIONS: Record<number, RecoveryAction> = {
  [NVML.GPU_RECOVERY_ACTION_NONE]: "none",
  [NVML.GPU_RECOVERY_ACTION_GPU_RESET]: "reset_gpu",
  [NVML.GPU_RECOVERY_ACTION_NODE_REBOOT]: "reboot",
  [NVML.GPU_RECOVERY_ACTION_DRAIN_P2P]: "drain_p2p",
  [NVML.GPU_RECOVERY_ACTION_DRAIN_AND_RESET]: "drain_and_reset",
  [RECOVER_IMEX_DOMAIN]: "recover_imex",
};

function recoveryActionIn(fields: FieldValues): RecoveryAction | undefined {
  const action = fields.get(RECOVERY_ACTION);
  return action === undefined ? undefined : (RECOVERY_ACTIONS[action] ?? "other");
}

export function readRecoveryAction(device: NvmlDevice): RecoveryAction | undefined {
  return recoveryActionIn(readFields(device, [RECOVERY_ACTION]));
}

const FABRIC_STATES: Record<number, FabricState> = {
  [FABRIC.STATE_NOT_STARTED]: "not_started",
  [FABRIC.STATE_IN_PROGRESS]: "in_progress",
  [FABRIC.STATE_COMPLETED]: "completed",
};
const FABRIC_HEALTHS: Record<number, FabricHealth> = {
  [FABRIC.HEALTH_SUMMARY_HEALTHY]: "healthy",
  [FABRIC.HEALTH_SUMMARY_UNHEALTHY]: "unhealthy",
  [FABRIC.HEALTH_SUMMARY_LIMITED_CAPACITY]: "limited",
};

/** Each part of the mask is 0 when the driver does not report on it. The four plain ones share one encoding. */
function fabricFaults(mask: number): Fabric["faults"] {
  const holds = (shift: number): boolean | undefined => {
    const bits = (mask >> shift) & FABRIC.HEALTH_MASK_WIDTH_DEGRADED_BW;
    return bits === 0 ? undefined : bits === FABRIC.HEALTH_MASK_DEGRADED_BW_TRUE;
  };
  const configuration =
    (mask >> FABRIC.HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION) & FABRIC.HEALTH_MASK_WIDTH_INCORRECT_CONFIGURATION;
  return ifAny({
    degraded_bandwidth: holds(FABRIC.HEALTH_MASK_SHIFT_DEGRADED_BW),
    route_recovery: holds(FABRIC.HEALTH_MASK_SHIFT_ROUTE_RECOVERY),
    route_unhealthy: holds(FABRIC.HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY),
    access_timeout_recovery: holds(FABRIC.HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY),
    misconfigured: configuration === 0 ? undefined : configuration !== FABRIC.HEALTH_MASK_INCORRECT_CONFIGURATION_NONE,
  });
}

function fabricOf({ state: code, status, clique, healthMask = 0, summary = 0 }: FabricInfo): Fabric | undefined {
  const state = FABRIC_STATES[code];
  if (!state) return undefined;
  const reported = { health: FABRIC_HEALTHS[summary], faults: fabricFaults(healthMask) };
  // The status and the clique mean nothing until the registration has ended.
  if (state !== "completed") return { state, ...reported };
  return status ? { state: "failed", error: errorName(status), ...reported } : { state, clique, ...reported };
}

const ECC = {
  sinceLoad: {
    scope: NVML.VOLATILE_ECC,
    corrected: { id: FIELD.ECC_SBE_VOL_TOTAL },
    uncorrected: { id: FIELD.ECC_DBE_VOL_TOTAL },
  },
  lifetime: {
    scope: NVML.AGGREGATE_ECC,
    corrected: { id: FIELD.ECC_SBE_AGG_TOTAL },
    uncorrected: { id: FIELD.ECC_DBE_AGG_TOTAL },
  },
};

function eccErrors(device: NvmlDevice, fields: FieldValues, which: keyof typeof ECC): DeviceCounters["eccErrors"] {
  const { scope, corrected, uncorrected } = ECC[which];
  return ifAny({
    corrected: fields.get(corrected) ?? device.eccErrors(NVML.MEMORY_ERROR_TYPE_CORRECTED, scope),
    uncorrected: fields.get(uncorrected) ?? device.eccErrors(NVML.MEMORY_ERROR_TYPE_UNCORRECTED, scope),
  });
}

const RETIRED = {
  corrected: { id: FIELD.RETIRED_SBE },
  uncorrected: { id: FIELD.RETIRED_DBE },
  pending: { id: FIELD.RETIRED_PENDING },
};

export const FAULT_READS: readonly PlannedRead[] = [
  {
    // Some changes come with neither an event nor an XID. The field rides along in a call that is made anyway.
    seconds: EVERY.round,
    fields: () => [RECOVERY_ACTION],
    read(_device, values, fields) {
      values.recoveryAction = recoveryActionIn(fields);
    },
  },
  {
    seconds: EVERY.regularly,
    afterEvent: true,
    fields: () => [ECC.sinceLoad.corrected, ECC.sinceLoad.uncorrected],
    read(device, values, fields) {
      values.eccErrors = eccErrors(device, fields, "sinceLoad");
    },
  },
  {
    seconds: EVERY.seldom,
    afterEvent: true,
    fields: () => [ECC.lifetime.corrected, ECC.lifetime.uncorrected, ...Object.values(RETIRED)],
    read(device, values, fields) {
      const rows = device.remappedRows();
      values.lifetimeEccErrors = eccErrors(device, fields, "lifetime");
      values.remappedRows = rows && ifAny({ ...rows, pending: flag(rows.pending), failed: flag(rows.failed) });
      values.retiredPages = ifAny({
        corrected: fields.get(RETIRED.corrected),
        uncorrected: fields.get(RETIRED.uncorrected),
        pending: flag(fields.get(RETIRED.pending)),
      });
    },
  },
  {
    seconds: EVERY.seldom,
    afterEvent: true,
    read(device, values) {
      const info = fabricInfo(device);
      values.fabric = info && fabricOf(info);
    },
  },
];
