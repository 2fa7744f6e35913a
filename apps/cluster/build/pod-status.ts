import type { ClusterPod, PodProblem } from "../picture/types/index.ts";
import { type ContainerStatus, conditionOf, type PodObject, timeOf } from "./objects.ts";

const FAILING_WAITS = new Set([
  "CrashLoopBackOff",
  "ImagePullBackOff",
  "ErrImagePull",
  "InvalidImageName",
  "CreateContainerConfigError",
  "CreateContainerError",
  "RunContainerError",
]);
/** A crash counts for this long, so that a pod which has recovered stops failing. */
const RECENT_EXIT_MS = 10 * 60_000;

function containerProblem({ name, state, lastState }: ContainerStatus, now: number): PodProblem | undefined {
  const exit = state?.terminated ?? lastState?.terminated;
  const waitReason = state?.waiting?.reason ?? "";
  if (FAILING_WAITS.has(waitReason)) {
    const message = exit?.reason === "OOMKilled" ? "it was OOMKilled" : state?.waiting?.message;
    return { reason: waitReason, container: name, message, failing: true };
  }
  if (!exit || exit.exitCode === 0) return undefined;
  const isRecent = now - (timeOf(exit.finishedAt) ?? now) < RECENT_EXIT_MS;
  if (!isRecent && !state?.terminated) return undefined;
  return { reason: exit.reason ?? "Error", container: name, message: `exit code ${exit.exitCode}`, failing: true };
}

function problemOf(
  { status = {} }: PodObject,
  containers: readonly ContainerStatus[],
  now: number,
): PodProblem | undefined {
  for (const container of containers) {
    const problem = containerProblem(container, now);
    if (problem) return problem;
  }
  if (status.phase === "Failed") return { reason: status.reason ?? "Failed", message: status.message, failing: true };
  const scheduled = conditionOf(status.conditions, "PodScheduled");
  if (scheduled?.status !== "False") return undefined;
  return { reason: scheduled.reason ?? "Unschedulable", message: scheduled.message, failing: false };
}

export function statusOf(pod: PodObject, now: number): Pick<ClusterPod, "status" | "ready" | "restarts" | "problem"> {
  const { phase = "Pending", conditions, initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const containers = [...initContainerStatuses, ...containerStatuses];
  const restarts = containers.reduce((sum, { restartCount = 0 }) => sum + restartCount, 0);
  // A container that is told to stop often exits with a signal's code, which is no failure.
  if (pod.metadata.deletionTimestamp) return { status: "Terminating", ready: false, restarts };
  if (phase === "Succeeded") return { status: "Completed", ready: false, restarts };
  const ready = conditionOf(conditions, "Ready")?.status === "True";
  const problem = problemOf(pod, containers, now);
  return { status: problem && !ready ? problem.reason : phase, ready, restarts, problem };
}

export function hasEnded({ status }: PodObject): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}
