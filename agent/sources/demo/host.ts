import type { Host } from "../../model/host.ts";
import { TRAFFIC_PERIOD, TRAINING } from "./jobs.ts";
import { GIB } from "./physics.ts";
import { pulse, rounded, scaled, wave } from "./signal.ts";

const CPUS = 64;
const cpu = wave(0.27, 0.12, 37);
const iowait = pulse(0.02, 0.004, 17, 21);
const busiest = wave(0.62, 0.2, 23);
const memory = wave(188 * GIB, 6 * GIB, 97);
const read = scaled(TRAINING.load, 420e6);
/** Checkpoints are written while training pauses. */
const written = pulse(900e6, 12e6, 17, 21);
const received = wave(310e6, 140e6, TRAFFIC_PERIOD);
const sent = wave(95e6, 50e6, TRAFFIC_PERIOD, 1);

export function hostAt(seconds: number): Host {
  return {
    hostname: "demo",
    os: "Demo Linux",
    kernel: "demo",
    cpuModel: "Demo CPU",
    cpuCount: CPUS,
    uptimeSeconds: Math.floor(seconds),
    cpuUtilization: rounded(cpu.at(seconds)),
    cpuIowait: iowait.at(seconds),
    cpuBusiest: rounded(busiest.at(seconds)),
    memoryUsedBytes: Math.round(memory.at(seconds)),
    memoryTotalBytes: 512 * GIB,
    diskReadBytesPerSecond: Math.round(read.at(seconds)),
    diskWrittenBytesPerSecond: written.at(seconds),
    networkReceivedBytesPerSecond: Math.round(received.at(seconds)),
    networkSentBytesPerSecond: Math.round(sent.at(seconds)),
    filesystems: [
      { mount: "/", usedBytes: 131 * GIB, totalBytes: 880 * GIB },
      { mount: "/data", usedBytes: 4300 * GIB, totalBytes: 7000 * GIB },
    ],
    counters: {
      cpuBusySeconds: rounded(CPUS * cpu.total(seconds)),
      cpuIowaitSeconds: rounded(CPUS * iowait.total(seconds)),
      diskReadBytes: Math.floor(read.total(seconds)),
      diskWrittenBytes: Math.floor(written.total(seconds)),
      networkReceivedBytes: Math.floor(received.total(seconds)),
      networkSentBytes: Math.floor(sent.total(seconds)),
    },
  };
}
