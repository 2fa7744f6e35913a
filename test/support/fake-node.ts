import type { Device } from "../../agent/model/device.ts";
import type { Endpoint, EndpointSample } from "../../agent/model/endpoint.ts";
import type { EngineReading } from "../../agent/model/engine.ts";
import type { Allocation, Pod } from "../../agent/model/pod.ts";
import type { ProcessIdentity } from "../../agent/model/process.ts";
import type { Slo } from "../../agent/model/slo.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import { type Facts, noFacts } from "../../agent/model/source.ts";
import { createPipeline } from "../../agent/pipeline/index.ts";
import { aDevice, fakeClock } from "./builders.ts";
import { containerId, podUid } from "./proc-tree.ts";

/** One round's facts. A device is numbered by its position. */
export type Scene = Partial<Omit<Facts, "devices">> & { devices?: Partial<Device>[] };

/** The real pipeline on a fake clock, with a round each second. */
export function fakeNode(slo?: Slo) {
  const clock = fakeClock();
  const pipeline = createPipeline({ intervalMs: 1000, demo: false, slo, clock });
  const snapshots: Snapshot[] = [];
  return {
    clock,
    snapshots,
    /** Plays `rounds` rounds and returns the last snapshot. A function is given the node's age in seconds. */
    run(rounds: number, scene: Scene | ((second: number) => Scene)) {
      for (let round = 0; round < rounds; round++) {
        const { devices = [], ...rest } = typeof scene === "function" ? scene(clock.now() / 1000) : scene;
        const samples = devices.map((device, index) => ({ at: clock.now(), device: aDevice({ index, ...device }) }));
        snapshots.push(pipeline({ ...noFacts(), ...rest, devices: samples }, [{ source: "processes", state: "ok" }]));
        clock.advance(1000);
      }
      return snapshots.at(-1)!;
    },
  };
}

export function aProcess(pid: number, fields: Partial<ProcessIdentity> = {}): ProcessIdentity {
  return { pid, startTime: 1000, name: `app${pid}`, ancestors: [1], ...fields };
}

/** The cgroup of `aPod(seed)`. */
export const inPod = (seed: number) => ({ podUid: podUid(seed), containerId: containerId(seed) });

export function aPod(seed: number, fields: Partial<Pod> = {}): Pod {
  const containers = [{ name: "main", id: containerId(seed) }];
  return { namespace: "team", name: `pod-${seed}`, uid: podUid(seed), containers, ...fields };
}

export function anAllocation(seed: number, fields: Partial<Allocation> = {}): Allocation {
  const resource = "nvidia.com/gpu";
  return { uuid: "GPU-0", namespace: "team", pod: `pod-${seed}`, container: "main", resource, ...fields };
}

/** A reading taken at `second`, of vLLM unless a row says otherwise. */
export function anEndpoint(
  second: number,
  fields: Partial<Endpoint>,
  ...rows: Partial<EngineReading>[]
): EndpointSample {
  const address = fields.endpoint ?? "127.0.0.1:8000";
  const url = `http://${address}/metrics`;
  return {
    endpoint: { endpoint: address, url, origin: "discovered", up: true, at: second * 1000, ...fields },
    engines: rows.map((row) => ({ engine: "vllm", model: "m", counters: {}, ...row })),
  };
}

/** `observed` has the number of observations in each bucket, and then those beyond the last. */
export function aHistogram(bounds: number[], observed: number[]) {
  let count = 0;
  const running = observed.map((more) => {
    count += more;
    return count;
  });
  return { bounds, counts: bounds.map((_, index) => running[index] ?? count), count };
}
