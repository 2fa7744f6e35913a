// The real health sources and the real pipeline on a fake clock. Only the devices are given by the test.
import type { Device } from "../../../../agent/model/device.ts";
import type { Snapshot, SourceStatus } from "../../../../agent/model/snapshot.ts";
import { type Facts, noFacts, type Source } from "../../../../agent/model/source.ts";
import { createPipeline } from "../../../../agent/pipeline/index.ts";
import { uptime } from "../../../../agent/sources/host/uptime.ts";
import { kernelLog } from "../../../../agent/sources/kernel-log/index.ts";
import { network } from "../../../../agent/sources/network/index.ts";
import { pciSource } from "../../../../agent/sources/pci/source.ts";
import { state } from "../../../../agent/sources/state/index.ts";
import { aContext, aDevice, fakeClock } from "../../../support/builders.ts";
import { addressOf, type NodeFiles } from "../../../support/sick-node.ts";

export function gpus(count: number, each: Partial<Device> = {}, changes: Record<number, Partial<Device>> = {}) {
  return Array.from({ length: count }, (_, index) =>
    aDevice({ index, pciBusId: `0000${addressOf(index).toUpperCase()}`, ...each, ...changes[index] }),
  );
}

interface Options {
  flags?: Record<string, string>;
  env?: NodeJS.ProcessEnv;
  expectedDevices?: number;
}

export async function agentOn(node: NodeFiles, { flags, env = {}, expectedDevices }: Options = {}) {
  const clock = fakeClock();
  const context = aContext({ ...node.flags, ...flags }, clock);
  const sources: Source[] = [];
  for (const group of [uptime, state, network, kernelLog]) sources.push(...(await group.create(context)));
  sources.push(pciSource(context, node, env));
  const [, store] = sources;
  const pipeline = createPipeline({ ...context, intervalMs: 10_000, demo: false, expectedDevices, keep: store.keep });

  return {
    clock,
    /** One round, 10 s after the last. What it stores is on disk when it resolves. */
    async round(devices: Device[], more: Partial<Facts> = {}, others: SourceStatus[] = []): Promise<Snapshot> {
      clock.advance(10_000);
      const facts = { ...noFacts(), ...more, devices: devices.map((device) => ({ at: clock.now(), device })) };
      const statuses = [...others];
      for (const source of sources) {
        let result = await source.sample(facts);
        // On a loaded machine a log may take more than one turn.
        while (result.warming) result = await source.sample(facts);
        const { facts: own, ...status } = result;
        Object.assign(facts, own);
        statuses.push({ source: source.name, ...status });
      }
      const snapshot = pipeline(facts, statuses);
      await store.close?.();
      return snapshot;
    },
  };
}

/** Such as `drain reboot: xid_fatal gpu1`. */
export function verdictOf({ health }: Snapshot) {
  const reasons = health!.reasons.map(({ kind, device }) => [kind, device].filter(Boolean).join(" "));
  const head = health!.verdict === "drain" ? `drain ${health!.action}` : health!.verdict;
  return reasons.length > 0 ? `${head}: ${reasons.join(", ")}` : head;
}

export const findingsOf = ({ findings }: Snapshot) => findings.map(({ severity, kind }) => `${severity} ${kind}`);
