// The model's fixed sets of words. The agent needs them as values, so this file alone here must not import zod.

export const LANES = ["sm", "tensor", "fp16", "fp32", "fp64", "int", "dram", "nvenc", "nvdec", "nvjpg", "ofa"] as const;
export type Lane = (typeof LANES)[number];

export const THROTTLE_REASONS = [
  "application_clocks",
  "power_cap",
  "hw_slowdown",
  "sync_boost",
  "sw_thermal",
  "hw_thermal",
  "power_brake",
  "display_clocks",
] as const;
export type ThrottleReason = (typeof THROTTLE_REASONS)[number];

/** `none`, or one of the `laneSources` of the device's vendor, such as `gpm` and `dcgm`. */
/** What the driver says has to happen before the device can be trusted again. `other` is an action newer than we are. */
export type RecoveryAction =
  "none" | "reset_gpu" | "reboot" | "drain_p2p" | "drain_and_reset" | "recover_imex" | "other";

/** A link that is `asleep` only saves power, and counts as up. */
export type NvLinkState = "up" | "asleep" | "down" | "unknown";

/** NVLink up to version 4 counts the first five. NVLink 5 counts `recovery` and the rest. */
export type NvLinkErrorKind =
  | "crc_flit"
  | "crc_data"
  | "replay"
  | "ecc"
  | "recovery"
  | "recovery_failed"
  | "malformed"
  | "overrun"
  | "receive"
  | "integrity"
  | "discard"
  | "symbol";

/** How far a GPU has got in registering with its NVLink fabric. */
export const FABRIC_STATES = ["not_started", "in_progress", "completed", "failed"] as const;
export type FabricState = (typeof FABRIC_STATES)[number];

export const FABRIC_HEALTHS = ["healthy", "limited", "unhealthy"] as const;
export type FabricHealth = (typeof FABRIC_HEALTHS)[number];

export type FabricFault =
  "degraded_bandwidth" | "route_recovery" | "route_unhealthy" | "access_timeout_recovery" | "misconfigured";

export type LaneSource = string;

export const STAGES = ["queue", "prefill", "decode", "ttft", "tpot", "e2e"] as const;
export type Stage = (typeof STAGES)[number];

export type Role = "prefill" | "decode" | "both";

/** What one source knows of a role. `unclear` is a sign of disaggregation that does not name the side. */
export type RoleSign = Role | "unclear";

export type KvTier = "device" | "host" | "disk" | "remote";

export type SloState = "met" | "violated" | "unknown";

export const FINDING_KINDS = [
  "device_down",
  "driver_stuck",
  "xid_fatal",
  "recovery_required",
  "sxid_fatal",
  "device_missing",
  "driver_absent",
  "ecc_uncorrected",
  "fabric_unhealthy",
  "nvlink_degraded",
  "network_port_down",
  "xid_warning",
  "xid_application",
  "thermal_throttle",
  "power_capped",
  "pcie_degraded",
  "allocated_idle",
  "engine_down",
  "engine_stalled",
  "kv_transfer_failing",
  "kv_pressure",
  "engine_queueing",
  "engine_on_cpu",
  "decoder_bound",
  "encoder_bound",
  "memory_bandwidth_bound",
  "host_bound",
  "tensor_unused",
  "straggler",
  "slo_violated",
] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

/** Worst first. */
export const SEVERITIES = ["critical", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Whether a node should take work. */
export type Verdict = "ok" | "drain" | "unknown";

export type HealthAction = "none" | "reset_gpu" | "reboot" | "service";

export const SOURCE_STATES = ["ok", "degraded", "failed", "absent", "disabled"] as const;
export type SourceState = (typeof SOURCE_STATES)[number];

/** Rises only when a field changes meaning or goes away. Readers ignore fields that they do not know. */
export const SNAPSHOT_VERSION = 1;
