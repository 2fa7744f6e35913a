import type { Device } from "../../../model/device.ts";
import { interval } from "../../../model/settings.ts";
import type { Source, SourceContext, SourceResult } from "../../../model/source.ts";
import { beyondDcgm, dcgmLibraries, needsDcgm } from "./needs.ts";
import type { GpuReport } from "./protocol.ts";
import { resultOf } from "./result.ts";
import { dcgmHost, noDcgm } from "./settings.ts";
import { Supervisor } from "./supervisor.ts";

/**
 * How long DCGM stays loaded while no GPU needs it. That outlasts a restart of the NVML process, and is short enough
 * that DCGM does not keep a GPU from being reset.
 */
const IDLE_RELEASE_MS = 10_000;

function notNeeded(gpus: readonly Device[]): SourceResult {
  const detail = gpus.length > 0 ? "not needed: every GPU has its lanes from GPM" : "not needed: no NVIDIA GPU is up";
  return { state: "absent", detail, waiting: true };
}

export function createDcgmSource({ setting, clock }: SourceContext): Source {
  const identity = { name: "dcgm", phase: "context" } as const;
  const host = setting(dcgmHost);
  if (setting(noDcgm)) return { ...identity, sample: () => ({ state: "disabled", detail: "turned off by --no-dcgm" }) };

  const libraries = (): string[] => dcgmLibraries(setting);
  const supervisor = new Supervisor({ clock, periodMs: setting(interval), host, libraries });
  let neededAt: number | undefined;

  async function sampleWith(needy: Device[], candidates: Device[]): Promise<SourceResult> {
    const reports = await supervisor.sample(candidates);
    const reportOf = (device: Device): GpuReport =>
      reports.find(({ uuid }) => uuid === device.uuid) ?? { uuid: device.uuid, problem: beyondDcgm(device) };
    const result = resultOf(
      needy.map((device) => ({ ...reportOf(device), device: device.device, laneHint: device.laneHint })),
      supervisor.engine,
    );
    return { ...result, driver: supervisor.use };
  }

  return {
    ...identity,
    sample(known) {
      const gpus = known.devices.map(({ device }) => device).filter(({ vendor, up }) => vendor === "nvidia" && up);
      const needy = gpus.filter(({ laneSource }) => laneSource === "none");
      const candidates = needy.filter(needsDcgm);
      if (candidates.length > 0) {
        neededAt = clock.now();
      } else if (neededAt !== undefined && clock.now() - neededAt > IDLE_RELEASE_MS) {
        neededAt = undefined;
        void supervisor.release();
      }
      return needy.length > 0 ? sampleWith(needy, candidates) : { ...notNeeded(gpus), driver: supervisor.use };
    },
    close: () => supervisor.close(),
  };
}
