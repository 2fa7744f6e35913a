import type { Finding } from "../../model/finding.ts";
import { type BlindSpot, DRAIN_ACTIONS, type Health, type HealthReason } from "../../model/health.ts";
import type { Snapshot, SourceStatus } from "../../model/snapshot.ts";
import { type Condition, isFabricStarting } from "./condition.ts";

/** A verdict from before these have answered could be a false ok. */
const AWAITED_SOURCES = ["kernel-log", "pci", "network", "state"];

/** These findings say that devices cannot be judged. Where one has an action, it is a reason to drain instead. */
const UNREADABLE_KINDS: readonly Finding["kind"][] = ["driver_absent", "driver_stuck"];

function reasonOf({ kind, device, uuid, summary, action, since }: Finding): HealthReason {
  return { kind, device, uuid, summary, action, since };
}

function blindSpotsOf({ source, state, detail, fix, notes = [], warming }: SourceStatus): BlindSpot[] {
  if (warming) return [];
  if (source === "kernel-log" && state === "ok") {
    return notes.map((note) => ({ source, summary: `The kernel log is incomplete: ${note.detail}.`, fix: note.fix }));
  }
  if (source === "kernel-log") {
    return [{ source, summary: `The kernel log is not read, so the worst XIDs can be missed: ${detail}.`, fix }];
  }
  if (source === "state" && state !== "ok" && state !== "disabled") {
    return [{ source, summary: `The stored state is not reliable: ${detail}.`, fix }];
  }
  if (source === "pci" && state === "failed") {
    return [{ source, summary: `A missing device can go unnoticed: ${detail}.`, fix }];
  }
  if (source === "network" && state === "failed") {
    return [{ source, summary: `A network port that is down can go unnoticed: ${detail}.`, fix }];
  }
  return [];
}

function unreadableReasons({ devices, findings, sources }: Snapshot, condition: Condition): HealthReason[] {
  const found = findings.filter(({ kind }) => UNREADABLE_KINDS.includes(kind)).map(reasonOf);
  const sentences = [
    ...condition.unreadable,
    ...sources
      .filter(({ source, warming }) => warming && AWAITED_SOURCES.includes(source))
      .map(({ source }) => `The ${source} source has not answered yet.`),
  ];
  const unread = devices.filter(({ up, uuid }) => !up && !condition.unlisted.has(uuid));
  if (unread.length > 0 && found.length === 0) {
    sentences.push(`${unread.map(({ device }) => device).join(", ")} cannot be read: ${unread[0]?.downReason}.`);
  }
  // With no device either, as when a saved log is judged, nothing at all has been looked at.
  const failedLog = sources.find(({ source, state }) => source === "kernel-log" && state === "failed");
  if (failedLog && devices.length === 0 && found.length + sentences.length === 0) {
    sentences.push(`There is no device, and no kernel log: ${failedLog.detail}.`);
  }
  if (condition.isBooting && devices.some(isFabricStarting)) {
    sentences.push("The node has just booted, and its NVLink fabric is still starting.");
  }
  return [...found, ...[...new Set(sentences)].map((summary): HealthReason => ({ kind: "unreadable", summary }))];
}

/** A known fault drains the node, whatever else cannot be seen. Without one it is ok only if all its devices were read. */
export function decide(snapshot: Snapshot, condition: Condition): Health {
  const blindSpots = [...snapshot.sources.flatMap(blindSpotsOf), ...condition.blindSpots];
  const faults = DRAIN_ACTIONS.toReversed().flatMap((action) =>
    snapshot.findings.filter((one) => one.action === action),
  );
  const [worst] = faults;
  if (worst?.action) return { verdict: "drain", action: worst.action, reasons: faults.map(reasonOf), blindSpots };
  const reasons = unreadableReasons(snapshot, condition);
  return { verdict: reasons.length > 0 ? "unknown" : "ok", action: "none", reasons, blindSpots };
}
