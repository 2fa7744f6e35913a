import type { DemoSlot } from "../../model/demo.ts";
import type { Device } from "../../model/device.ts";
import { bytesOf, celsiusOf, loadOf, sum } from "./physics.ts";
import { rounded } from "./signal.ts";

/** The few readings that every vendor's tool gives. The device is called `name` and its index, and has `memory` bytes. */
export function npuAt({ vendor, index, uuid, seats }: DemoSlot, seconds: number, name: string, memory: number): Device {
  const jobs = seats.map((seat) => seat.tenant.job);
  return {
    vendor,
    device: `${name}${index}`,
    uuid,
    index,
    card: uuid,
    up: true,
    counters: {},
    memoryKind: "dedicated",
    laneSource: "none",
    driverVersion: "demo",
    firmwareVersion: "demo",
    utilization: rounded(sum(jobs.map((job) => loadOf(job, index, seconds)))),
    memoryUsedBytes: sum(jobs.map((job) => bytesOf(job, memory))),
    memoryTotalBytes: memory,
    temperatureCelsius: { core: celsiusOf(jobs, index, seconds) },
    processes: seats.map(({ pid, tenant }) => ({ pid, name: tenant.job.worker })),
  };
}
