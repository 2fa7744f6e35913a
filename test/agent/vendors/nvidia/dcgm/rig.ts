import type { onTestFinished } from "vitest";
import type { Device } from "../../../../../agent/model/device.ts";
import { noFacts, type Source, type SourceResult } from "../../../../../agent/model/source.ts";
// The source starts a process from its own compiled folder.
import { dcgm } from "../../../../../dist/agent/vendors/nvidia/dcgm/index.js";
import { uuidOf } from "../../../../simulators/nvml/index.ts";
import { aContext, aDevice, fakeClock } from "../../../../support/builders.ts";
import { eventually } from "../../../../support/processes.ts";

export function aGpu(index: number, fields: Partial<Device> = {}) {
  return aDevice({ index, uuid: uuidOf(index), model: "Tesla T4", laneSource: "none", ...fields });
}

/** The DCGM source on a clock that moves only when told. `devices` may be changed between samples. */
export async function rig(flags: Record<string, string>, devices: Device[], finished: typeof onTestFinished) {
  const clock = fakeClock();
  const [source]: Source[] = await dcgm.create(aContext(flags, clock));
  finished(() => source.close?.());
  const sample = async () => source.sample({ ...noFacts(), devices: devices.map((device) => ({ at: 0, device })) });
  /** Samples until `check` passes, and moves the clock by `stepMs` before each try. */
  const until = (check: (result: SourceResult) => unknown, stepMs = 0) =>
    eventually(async () => {
      clock.advance(stepMs);
      const result = await sample();
      check(result);
      return result;
    });
  return { clock, source, sample, until };
}

export function supplementOf({ facts }: SourceResult, index = 0) {
  return facts?.supplements?.find(({ uuid }) => uuid === uuidOf(index));
}
