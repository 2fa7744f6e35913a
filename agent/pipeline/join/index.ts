import { maxAgeMs } from "../../../common/clock.ts";
import type { Device } from "../../model/device.ts";
import type { Note, Snapshot } from "../../model/snapshot.ts";
import type { Facts } from "../../model/source.ts";
import { cardReader } from "./cards.ts";
import { engineAccounts } from "./engines.ts";
import { type JobName, jobNames } from "./jobs.ts";
import type { Directory, WorkloadName } from "./naming.ts";
import { podIndexer, podInfos } from "./pods.ts";
import { withPod } from "./servers.ts";
import { MAX_WORKLOADS, processNamer, shareAccounts } from "./workloads.ts";

export interface Joined
  extends Pick<Snapshot, "devices" | "workloads" | "jobs" | "allocations" | "pods" | "endpoints" | "engines"> {
  /** Limits that were passed. They are shown with the `processes` source. */
  notes?: Note[];
}

/** Called once a round, with devices whose counters are up to date, and `Clock.now()`. */
export type Join = (devices: Device[], facts: Facts, at: number) => Joined;

const OVER_LIMIT: Note = {
  detail: `There are more than ${MAX_WORKLOADS} workloads. The newest are not listed, and their use stays unattributed.`,
};

export function createJoin(intervalMs: number): Join {
  const indexPods = podIndexer();
  const nameProcesses = processNamer();
  const readCards = cardReader();
  const accountWorkloads = shareAccounts<WorkloadName>((process) => process.workload);
  const accountJobs = shareAccounts<JobName>((process) => process.job);
  const accountEngines = engineAccounts();
  let lastAt: number | undefined;

  return (unnamed, facts, at) => {
    const elapsedMs = at - (lastAt ?? at);
    const afterGap = elapsedMs > maxAgeMs(intervalMs);
    lastAt = at;
    const { allocations } = facts;
    const identities = new Map(facts.processes.map((process) => [process.pid, process]));
    const details = new Map(facts.processDetails.map((process) => [process.pid, process]));
    const directory: Directory = { identities, details, pods: indexPods(facts.pods), allocations };
    const { devices, names, overLimit } = nameProcesses(unnamed, directory, at);
    const cards = readCards(devices, afterGap);
    const workloads = accountWorkloads(cards, names, at);
    const jobs = accountJobs(cards, jobNames(devices, names), at);
    const samples = facts.endpoints.map(({ endpoint, engines }) => ({
      endpoint: withPod(endpoint, directory),
      engines,
    }));
    const seconds = afterGap ? 0 : elapsedMs / 1000;
    const engines = accountEngines({ samples, devices, cards, directory, workloads: names, at, seconds });
    return {
      devices,
      workloads,
      jobs: jobs.length > 0 ? jobs : undefined,
      allocations,
      pods: podInfos(directory.pods, allocations, workloads, engines),
      endpoints: samples.map((sample) => sample.endpoint),
      engines,
      notes: overLimit ? [OVER_LIMIT] : undefined,
    };
  };
}
