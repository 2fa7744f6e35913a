import { formatBytes, formatNumber } from "../../../../common/text/format.ts";
import type { Engine } from "../../../model/workload.ts";
import { computes } from "../../join/servers.ts";
import { nameOf, remedy } from "./engine-advice.ts";
import { type Cause, ENGINES, type Round, type Rule, readings } from "./rule.ts";

function byModelMemory(engine: Engine, modelBytes: number, onDevice: number): Cause | undefined {
  if (onDevice >= modelBytes) return undefined;
  return {
    severity: "warning",
    summary: `${nameOf(engine)} runs ${onDevice > 0 ? "a part of " : ""}${engine.model ?? "its model"} on the CPU.`,
    evidence: readings(formatBytes, { "size of the model": modelBytes, "on accelerators": onDevice }),
    advice: `To get all of it onto an accelerator, ${remedy(engine, "placement")}.`,
  };
}

function bySetting(engine: Engine, setting: string): Cause | undefined {
  // A flag is somebody's choice. An empty variable is more often a script's mistake, and it means nothing to an NPU.
  const isFlag = setting.startsWith("--");
  if (!isFlag && (engine.devices.length > 0 || engine.devicesUnseen)) return undefined;
  return {
    severity: isFlag ? "info" : "warning",
    summary: `${nameOf(engine)} runs on the CPU, although this node has an accelerator.`,
    evidence: [`it was started with ${setting}`],
    advice: `Unless that is intended, remove ${setting} and start it again.`,
  };
}

function byAbsence(engine: Engine, { snapshot, enginesOn }: Round): Cause | undefined {
  if (engine.devices.length > 0 || engine.devicesUnseen) return undefined;
  if (engine.engine !== "llamacpp") {
    // Workers that a daemon such as Ray's has started do not descend from their engine, so any stranger may be one.
    const hasStrangers = snapshot.devices.some(({ uuid, processes }) => processes?.length && !enginesOn.has(uuid));
    if (hasStrangers || !engine.counters.generatedTokens) return undefined;
  }
  return {
    severity: "warning",
    summary: `${nameOf(engine)} uses none of this node's accelerators, so it probably runs on the CPU.`,
    evidence: [
      "no device lists any of its processes",
      ...readings(formatNumber, { "tokens a second": engine.rates.generatedTokensPerSecond || undefined }),
    ],
    advice: `Unless that is intended or its workers are on other nodes, ${remedy(engine, "placement")}.`,
  };
}

export const engineOnCpu: Rule<Engine> = {
  kind: "engine_on_cpu",
  scope: ENGINES,
  when: "The node has an accelerator, and an engine's setting keeps it off that, none of its processes is on a device, or Ollama holds a part of a model in host memory. Not where the devices' processes cannot be seen.",
  severity: "warning; info where a flag asks for the CPU",
  holdSeconds: 15,
  atAGlance: true,
  clearSeconds: 10,
  check(engine, round) {
    const { modelBytes, modelDeviceBytes, cpuSetting } = engine;
    const hasAccelerator = Boolean(modelDeviceBytes) || round.snapshot.devices.some(({ up }) => up);
    if (!hasAccelerator || engine.asleep || !computes(engine)) return undefined;
    if (modelBytes && modelDeviceBytes !== undefined) return byModelMemory(engine, modelBytes, modelDeviceBytes);
    return cpuSetting ? bySetting(engine, cpuSetting) : byAbsence(engine, round);
  },
};
