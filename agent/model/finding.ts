export const FINDING_KINDS = [
  "device_down",
  "xid_fatal",
  "ecc_uncorrected",
  "thermal_throttle",
  "power_capped",
  "pcie_degraded",
  "allocated_idle",
  "kv_pressure",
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

/** One for each kind and subject. The subject is a device or an endpoint. */
export interface Finding {
  kind: FindingKind;
  severity: Severity;
  uuid?: string;
  device?: string;
  endpoint?: string;
  /** One sentence that names the subject. */
  summary: string;
  evidence: string[];
  advice: string;
  /** When its cause was first seen, in Unix milliseconds. */
  since: number;
}
