import type { ClusterFinding, SourceName } from "../../picture/types/index.ts";
import type { Scene } from "./scene.ts";

/** A finding as a check words it. `key` tells apart two findings of one check that have the same main subject. */
export interface Fault extends Omit<ClusterFinding, "id" | "kind" | "fix"> {
  fix: string;
  key?: string;
  /** It is the check's own kind unless given. */
  kind?: string;
}

/** What a check made of one subject. */
export type Outcome =
  { state: "passed" } | { state: "raised"; fault: Fault } | { state: "unchecked"; subject: string; why: string };

export const PASSED: Outcome = { state: "passed" };

export function raised(fault: Fault): Outcome {
  return { state: "raised", fault };
}

/** `why` is the same text for every subject that lacks the same thing, so that they can be listed together. */
export function unchecked(subject: string, why: string): Outcome {
  return { state: "unchecked", subject, why };
}

/** `figures` is Prometheus or the agents, whichever the measured figures come from. */
export type Need = SourceName | "figures";

export interface Check {
  kind: string;
  /** What holds when it passes. */
  title: string;
  /** While one of these cannot be read, the check may still raise what it sees, but it cannot pass. */
  needs: readonly Need[];
  /** One outcome for each subject that it applies to. */
  run(scene: Scene): Outcome[];
}

export const WORKLOAD_SOURCES: readonly Need[] = ["pods", "deployments", "replicasets", "leaderworkersets"];
export const POOL_SOURCES: readonly Need[] = ["pods", "services", "inferencepools", "inferencepools-v1alpha2"];
