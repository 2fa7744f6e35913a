import { DriverProcess } from "../../../agent/access/driver/process.ts";
import type { Device } from "../../../agent/model/device.ts";
import { dcgmLibraries, needsDcgm, wantedGpu } from "../../../agent/vendors/nvidia/dcgm/needs.ts";
import { dcgmHost, LOCAL_HOST_ENGINE, noDcgm } from "../../../agent/vendors/nvidia/dcgm/settings.ts";
import { locateNvml } from "../../../agent/vendors/nvidia/nvml/locate.ts";
import { gpuOfStep } from "../../../agent/vendors/nvidia/nvml/messages.ts";
import { nvmlLibrary } from "../../../agent/vendors/nvidia/nvml/settings.ts";
import type { Settings } from "../../../common/settings/setting.ts";
import type { Notice, Request } from "./child.ts";
import type { LibraryCapture } from "./format.ts";
import type { DcgmPlan, LibraryReading, NvmlPlan } from "./procedures.ts";

/** For one step. A DCGM watch can take half a minute. */
const DEADLINE_MS = { nvml: 8000, dcgm: 60_000 };

interface Recorded<Plan> {
  capture: LibraryCapture<Plan>;
  reading: LibraryReading;
  /** The step at which the process hung or crashed. */
  blamed?: string;
}

async function record<R extends Request>(request: R): Promise<Recorded<R["plan"]>> {
  const capture: LibraryCapture<R["plan"]> = { plan: request.plan, missingSymbols: [], samples: [] };
  const child = new DriverProcess<Request, LibraryReading, Notice>(new URL("./child.js", import.meta.url), (notice) => {
    if ("missing" in notice) capture.missingSymbols.push(notice.missing);
    else if ("calls" in notice) capture.samples.push(notice);
    else capture.samples.at(-1)?.calls.push(notice);
  });
  const { reply, failure } = await child.call(request, { deadlineMs: DEADLINE_MS[request.source] });
  await child.release();
  capture.failure = failure
    ? `its process ${failure.detail}${failure.step ? ` in ${failure.step}` : ""}`
    : reply.failure;
  return { capture, reading: reply ?? {}, blamed: failure?.step };
}

/** A GPU that hangs or crashes the driver is left out of the next try. */
export async function captureNvml(setting: Settings, except: number[] = []): Promise<Recorded<NvmlPlan> | undefined> {
  const libraries = locateNvml(setting(nvmlLibrary));
  if (libraries.length === 0) return undefined;
  const recorded = await record({ source: "nvml", libraries, plan: { except } });
  const sick = gpuOfStep(recorded.blamed);
  return sick === undefined || except.includes(sick) ? recorded : captureNvml(setting, [...except, sick]);
}

export async function captureDcgm(setting: Settings, devices: Device[]): Promise<Recorded<DcgmPlan> | undefined> {
  const gpus = setting(noDcgm) ? [] : devices.filter(needsDcgm).map(wantedGpu);
  const libraries = gpus.length > 0 ? dcgmLibraries(setting) : [];
  if (libraries.length === 0) return undefined;
  const host = setting(dcgmHost);
  return record({ source: "dcgm", libraries, host: host ?? LOCAL_HOST_ENGINE, plan: { gpus, mayEmbed: !host } });
}
