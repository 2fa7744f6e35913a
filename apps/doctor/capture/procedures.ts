// What a capture asks of NVML and of DCGM, through the agent's own readers. A replay runs the same code.
import { devNull } from "node:os";
import type { Parent } from "../../../agent/access/driver/child.ts";
import type { Device, DeviceSupplement } from "../../../agent/model/device.ts";
import { noFacts } from "../../../agent/model/source.ts";
import { createRoster } from "../../../agent/pipeline/devices/roster.ts";
import { dcgmDriver } from "../../../agent/vendors/nvidia/dcgm/driver.ts";
import { explain } from "../../../agent/vendors/nvidia/dcgm/problems.ts";
import type { WantedGpu } from "../../../agent/vendors/nvidia/dcgm/protocol.ts";
import { gpuFault, libraryFault } from "../../../agent/vendors/nvidia/nvml/explain.ts";
import { Inventory } from "../../../agent/vendors/nvidia/nvml/inventory.ts";
import type { LibraryFault, Notice } from "../../../agent/vendors/nvidia/nvml/messages.ts";
import { openSession, Session } from "../../../agent/vendors/nvidia/nvml/reader/session.ts";
import { type Clock, systemClock } from "../../../common/clock.ts";
import type { HostAddress } from "../../../native-bindings/dcgm/engine.ts";

export const PAUSE_MS = 1000;
const NVML_SAMPLES = 2;
/** DCGM's first values can take a few of its periods. */
const MOST_DCGM_READS = 5;
/** At an interval this long, every figure that can change is due in every sample. */
const READ_EVERYTHING_MS = 60_000;
const INIT_PATIENCE_MS = 60_000;

export interface NvmlPlan {
  /** GPUs at which the driver hung or crashed, by index. */
  except: number[];
}

export interface DcgmPlan {
  gpus: WantedGpu[];
  mayEmbed: boolean;
}

/** What a procedure needs of this machine. None of it is stored. */
export interface Setup extends Pick<Parent<never>, "announce"> {
  libraries: string[];
  /** Waits, and begins the next sample. */
  pause(): void;
}

export interface LibraryReading {
  devices?: Device[];
  supplements?: DeviceSupplement[];
  failure?: string;
}

/** No reading grows old, however slow the driver is. */
const STILL: Clock = { ...systemClock, now: () => 0 };

export async function readNvml({ except }: NvmlPlan, { libraries, announce, pause }: Setup): Promise<LibraryReading> {
  // What /sys and /proc add is no part of a capture.
  const inventory = new Inventory(STILL, { periodMs: READ_EVERYTHING_MS }, devNull);
  const failed = (fault: LibraryFault): LibraryReading => ({
    failure: libraryFault({ ...fault, library: "NVML" }, devNull).detail,
  });
  const request = {
    libraries,
    except,
    events: true,
    initPatienceMs: INIT_PATIENCE_MS,
    intervalMs: READ_EVERYTHING_MS,
    periodMs: READ_EVERYTHING_MS,
  };
  const session = openSession(request, { announce, notify: (notice: Notice) => inventory.note(notice, inventory) });
  if (!(session instanceof Session)) return failed(session);
  try {
    for (let sample = 0; sample < NVML_SAMPLES; sample++) {
      if (sample > 0) {
        session.measurePcie();
        pause();
      }
      const reply = await session.read(request);
      if (reply.fault) return failed(reply.fault);
      for (const index of reply.read) inventory.markUp(index);
      for (const { index, code, recoveryAction } of reply.faults) {
        inventory.markDown(index, { downReason: gpuFault(code), recoveryAction });
      }
    }
    return {
      devices: inventory.samples().map(({ device }) => ({ ...device, xidLastSeen: undefined, xidEvents: undefined })),
    };
  } finally {
    session.close();
  }
}

export function readDcgm({ gpus, mayEmbed }: DcgmPlan, setup: Setup, host: HostAddress): LibraryReading {
  const driver = dcgmDriver(setup);
  try {
    const target = { libraries: setup.libraries, host, mayEmbed, periodMs: PAUSE_MS };
    let reply = driver.answer({ kind: "watch", target, gpus });
    const awaited = (): boolean => !reply.problem && reply.gpus.some(({ supplement }) => !supplement);
    for (let reads = 0; reads < MOST_DCGM_READS && awaited(); reads++) {
      setup.pause();
      reply = driver.answer({ kind: "read" });
    }
    if (reply.problem) return { failure: explain(reply.problem).detail };
    return { supplements: reply.gpus.flatMap(({ supplement }) => supplement ?? []) };
  } finally {
    driver.close();
  }
}

/** The devices as a snapshot lists them, but with the drivers' own totals. */
export function merged(readings: readonly LibraryReading[]): Device[] {
  const devices = readings.flatMap((reading) => reading.devices ?? []).map((device) => ({ at: 0, device }));
  const supplements = readings.flatMap((reading) => reading.supplements ?? []);
  return createRoster()({ ...noFacts(), devices, supplements }).map(({ device }) => device);
}
