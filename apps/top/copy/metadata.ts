import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { ABSENT, formatBytes } from "../../../common/text/format.ts";

function listed(parts: readonly (string | false | undefined)[]): string {
  return [...new Set(parts.filter(Boolean))].join(", ") || ABSENT;
}

/** The machine, its drivers and what it serves, as lines of outside text that the caller makes safe. */
export function metadataLines({ time, agent, host, devices, endpoints, engines }: Snapshot): string[] {
  const os = host.os ?? (host.containerOs && `${host.containerOs} (in a container)`);
  return [
    `Time: ${new Date(time).toISOString()}`,
    `Version: accelens ${agent.version}${agent.demo ? " (DEMO data)" : ""}`,
    `Host: ${host.hostname ?? ABSENT}`,
    `OS: ${listed([os, host.kernel])}`,
    `CPU: ${listed([host.cpuModel, host.cpuCount !== undefined && `${host.cpuCount} CPUs`])}`,
    `RAM: ${formatBytes(host.memoryTotalBytes)}`,
    `Driver: ${listed(devices.map((it) => it.driverVersion && `${it.vendor} ${it.driverVersion}`))}`,
    `CUDA: ${listed(devices.map((it) => it.cudaVersion))}`,
    `Devices: ${devices.length}`,
    ...devices.map(
      (it) => `  ${it.device}: ${listed([it.model, formatBytes(it.memoryTotalBytes), it.uuid, !it.up && "down"])}`,
    ),
    `Endpoints: ${endpoints.length}`,
    ...endpoints.map(({ endpoint, url, up }) => {
      const served = engines.filter((engine) => engine.endpoint === endpoint).flatMap((it) => [it.engine, it.model]);
      return `  ${listed([url, ...served, !up && "down"])}`;
    }),
  ];
}
