import { counted } from "../../../../common/text/format.ts";
import { type DrainAction, mostThorough } from "../../../model/health.ts";
import type { ErrorRecord } from "../../../model/node-state.ts";
import { isNvLink5Xid, XID_RECOVERY_ACTION, xidOf } from "../../../model/xids.ts";
import type { Errors } from "../../verdict/condition.ts";
import type { Round, Rule, Scope } from "./rule.ts";

/** An error that drains nothing is news, and is shown for this long. */
const NEWS_MINUTES = 60;

const GPUS: Scope<Errors> = {
  subjects: ({ condition }) => condition.gpuErrors,
  key: ({ place }) => place,
  names: ({ uuid, device }) => ({ uuid, device }),
};

const SWITCHES: Scope<Errors> = { ...GPUS, subjects: ({ condition }) => condition.switchErrors };

const GPUS_AND_SWITCHES: Scope<Errors> = {
  ...GPUS,
  subjects: ({ condition }) => [...condition.gpuErrors, ...condition.switchErrors],
};

// The node's memory holds these faults steady, so the findings need no delay of their own.
const REMEMBERED = { holdSeconds: 0, clearSeconds: 0 };

const ADVICE: Record<DrainAction, string> = {
  reset_gpu:
    "Drain the node and reset the GPU (nvidia-smi -r), or reboot. After a reset, run `accelens check --clear`. If the fault returns, have the hardware checked.",
  reboot: "Drain the node and reboot it. If the fault returns, have the hardware checked.",
  service: "Drain the node and have it serviced: neither a reset nor a reboot mends this.",
};

const CALLS_FOR: Record<DrainAction, string> = { reset_gpu: "a reset", reboot: "a reboot", service: "service" };

function codesOf(records: readonly ErrorRecord[]): string {
  return [...new Set(records.map(({ code }) => code))].sort((a, b) => a - b).join(" and ");
}

function evidenceOf({ kind, code, count, victim }: ErrorRecord): string {
  const error = kind === "sxid" ? `SXid ${code}` : `XID ${code}: ${xidOf(code).meaning}`;
  return `${error}, seen ${counted(count, "time")}${victim ? `, last in ${victim}` : ""}`;
}

function earliest(records: readonly ErrorRecord[]): number | undefined {
  const times = records.flatMap(({ since }) => since ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}

function isNews({ lastSeen }: ErrorRecord, { snapshot }: Round): boolean {
  return snapshot.time - lastSeen < NEWS_MINUTES * 60_000;
}

export const xidFatal: Rule<Errors> = {
  ...REMEMBERED,
  kind: "xid_fatal",
  scope: GPUS,
  when: "An XID that calls for a reset, a reboot or service came in this boot, and its fault has not ended.",
  severity: "critical",
  check({ device, records }) {
    const faults = records.filter(({ action, code }) => action && code !== XID_RECOVERY_ACTION);
    const action = mostThorough(faults.map((fault) => fault.action));
    if (!action) return undefined;
    return {
      severity: "critical",
      summary: `${device} reported XID ${codesOf(faults)}, which calls for ${CALLS_FOR[action]}.`,
      evidence: faults.map(evidenceOf),
      advice: ADVICE[action],
      action,
      since: earliest(faults),
    };
  },
};

export const recoveryRequired: Rule<Errors> = {
  ...REMEMBERED,
  kind: "recovery_required",
  scope: GPUS,
  when: "The driver has asked for a reset or a reboot, when it was polled or through XID 154, and has not withdrawn that.",
  severity: "critical",
  check({ device, records, recovery }) {
    const logged = records.filter(({ action, code }) => action && code === XID_RECOVERY_ACTION);
    const action = mostThorough([recovery, logged[0]?.action]);
    if (!action) return undefined;
    return {
      severity: "critical",
      summary: `${device} needs ${CALLS_FOR[action]}, says its driver.`,
      evidence: [...(recovery ? [`recovery action: ${recovery}`] : []), ...logged.map(evidenceOf)],
      advice: ADVICE[action],
      action,
      since: earliest(logged),
    };
  },
};

export const sxidFatal: Rule<Errors> = {
  ...REMEMBERED,
  kind: "sxid_fatal",
  scope: SWITCHES,
  when: "An NVSwitch reported a fatal SXid in this boot.",
  severity: "critical",
  check({ device, records }) {
    const faults = records.filter(({ action }) => action);
    if (faults.length === 0) return undefined;
    return {
      severity: "critical",
      summary: `The NVSwitch at ${device} reported the fatal SXid ${codesOf(faults)}.`,
      evidence: faults.map(evidenceOf),
      advice: ADVICE.reboot,
      action: "reboot",
      since: earliest(faults),
    };
  },
};

export const xidApplication: Rule<Errors> = {
  ...REMEMBERED,
  kind: "xid_application",
  scope: GPUS,
  when: `An XID of a failing program came in the last ${NEWS_MINUTES} minutes.`,
  severity: "info",
  check({ device, records }, round) {
    const news = records.filter((record) => xidOf(record.code).class === "application" && isNews(record, round));
    const [latest] = news.toSorted((a, b) => b.lastSeen - a.lastSeen);
    if (!latest) return undefined;
    return {
      severity: "info",
      summary: `XID ${latest.code} on ${device} hit ${latest.victim ?? "a program"}.`,
      evidence: news.map(evidenceOf),
      advice: "The GPU needs nothing. Restart the program, and if it fails again, debug it with compute-sanitizer.",
    };
  },
};

function needsWatching({ kind, code, fatal, action }: ErrorRecord): boolean {
  if (kind === "sxid") return !fatal;
  return xidOf(code).class === "watch" && !(isNvLink5Xid(code) && action);
}

export const xidWarning: Rule<Errors> = {
  ...REMEMBERED,
  kind: "xid_warning",
  scope: GPUS_AND_SWITCHES,
  when: `An XID for which NVIDIA gives no action, or an NVLink 5 error or SXid that is not fatal, came in the last ${NEWS_MINUTES} minutes.`,
  severity: "warning",
  check({ device, records }, round) {
    const news = records.filter((record) => needsWatching(record) && isNews(record, round));
    if (news.length === 0) return undefined;
    const reported = news[0]?.kind === "sxid" ? `The NVSwitch at ${device} reported SXid` : `${device} reported XID`;
    return {
      severity: "warning",
      summary: `${reported} ${codesOf(news)}, which calls for no drain by itself.`,
      evidence: news.map(evidenceOf),
      advice: "Read its lines in the kernel log. If it keeps coming, take them to the hardware's vendor.",
    };
  },
};
