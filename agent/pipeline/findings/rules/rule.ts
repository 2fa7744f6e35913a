import type { Device } from "../../../model/device.ts";
import type { Finding, FindingKind } from "../../../model/finding.ts";
import type { Slo } from "../../../model/slo.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Engine } from "../../../model/workload.ts";
import type { Condition } from "../../verdict/condition.ts";

/** All that a rule may look at. */
export interface Round {
  snapshot: Snapshot;
  slo?: Slo;
  condition: Condition;
  /** By device UUID. */
  enginesOn: ReadonlyMap<string, readonly Engine[]>;
}

export interface Cause extends Pick<Finding, "severity" | "summary" | "evidence" | "advice" | "action"> {
  /** For a cause that is known to be older than the round in which it was first seen. */
  since?: number;
  /** For a cause that is less certain than the rule's usual one, and so must be seen for longer. */
  holdSeconds?: number;
  /** For a cause that a healthy subject also shows now and then, so that one reading is no evidence of it. */
  mayBeMomentary?: boolean;
}

/** A kind of thing that rules judge. */
export interface Scope<Subject> {
  subjects(round: Round): readonly Subject[];
  /** The same from round to round. */
  key(subject: Subject): string;
  names(subject: Subject): Pick<Finding, "uuid" | "device" | "endpoint">;
}

export interface Rule<Subject = unknown> {
  kind: FindingKind;
  scope: Scope<Subject>;
  /** For the manual: the condition, and the severity that follows from it. */
  when: string;
  severity: string;
  /** How long the cause must be seen before the finding is raised. */
  holdSeconds: number;
  /** The least part of the time in which it must be seen meanwhile; `USUAL_PRESENCE` when left out. */
  presence?: number;
  /** One reading is evidence enough for a command that takes no more than one. */
  atAGlance?: boolean;
  /** How long it must stay away before the finding is cleared. */
  clearSeconds: number;
  /** `undefined` for no cause, and for no data. `margin` is 0 until the finding is raised, and then eases thresholds. */
  check(subject: Subject, round: Round, margin: number): Cause | undefined;
}

export const USUAL_PRESENCE = 0.8;
/** How far the threshold of a ratio is eased once its finding is raised, so that the finding does not flicker. */
export const MARGIN = 0.05;

export const DEVICES: Scope<Device> = {
  subjects: (round) => round.snapshot.devices,
  key: (device) => device.uuid,
  names: ({ uuid, device }) => ({ uuid, device }),
};

export const ENGINES: Scope<Engine> = {
  subjects: (round) => round.snapshot.engines,
  key: (engine) => engine.id,
  names: ({ endpoint }) => ({ endpoint }),
};

// Both are false for an absent reading, so that a rule never takes a missing value for a low or a high one.
export const atLeast = (value: number | undefined, limit: number): boolean => value !== undefined && value >= limit;
export const atMost = (value: number | undefined, limit: number): boolean => value !== undefined && value <= limit;

/** A line of evidence for each reading that is present. */
export function readings(format: (value: number) => string, values: Record<string, number | undefined>): string[] {
  const lines: string[] = [];
  for (const name in values) {
    const value = values[name];
    if (value !== undefined) lines.push(`${name} ${format(value)}`);
  }
  return lines;
}
