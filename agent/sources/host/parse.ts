/** Ticks of 10 ms since boot. */
export interface CpuTicks {
  busy: number;
  iowait: number;
  idle: number;
}

/** Bytes in and out, by disk or interface. */
export type Traffic = Map<string, [number, number]>;

const SECTOR_BYTES = 512;

// Only whole drives: partitions, device-mapper, RAID, loop devices and NVMe paths repeat their traffic.
const DRIVE =
  /^ *\d+ +\d+ ((?:[svh]d|xvd|dasd)[a-z]+|nvme\d+n\d+|(?:mmcblk|pmem|rbd|nbd)\d+) \d+ \d+ (\d{1,20}) \d+ \d+ \d+ (\d{1,20}) /gm;
const INTERFACE = /^ *([^\s:]+): *(\d{1,20})(?: +\d+){7} +(\d{1,20}) /gm;
// Guest time is already part of user time, so the last two columns are left out.
const CPU = /^cpu(\d*) +(\d{1,20}(?: \d{1,20}){7})/gm;

/** From `/proc/stat`, by CPU number. The sum of all is under `""`. */
export function parseCpus(text: string): Map<string, CpuTicks> {
  const cpus = new Map<string, CpuTicks>();
  for (const [, number = "", columns = ""] of text.matchAll(CPU)) {
    const [user = 0, nice = 0, system = 0, idle = 0, iowait = 0, irq = 0, softirq = 0, steal = 0] = columns
      .split(" ")
      .map(Number);
    cpus.set(number, { busy: user + nice + system + irq + softirq + steal, iowait, idle });
  }
  return cpus;
}

/** From `/proc/meminfo`. */
export function parseMemory(text: string): { memoryTotalBytes?: number; memoryUsedBytes?: number } {
  const bytesIn = (line: RegExp): number | undefined => {
    const kibibytes = line.exec(text)?.[1];
    return kibibytes === undefined ? undefined : Number(kibibytes) * 1024;
  };
  const total = bytesIn(/^MemTotal: *(\d{1,15}) kB/m);
  const available = bytesIn(/^MemAvailable: *(\d{1,15}) kB/m);
  if (!total) return {};
  return {
    memoryTotalBytes: total,
    memoryUsedBytes: available !== undefined && available <= total ? total - available : undefined,
  };
}

/** From `/proc/uptime`. */
export function parseUptime(text: string): number | undefined {
  const [seconds] = /^\d{1,15}/.exec(text) ?? [];
  return seconds === undefined ? undefined : Number(seconds);
}

function trafficOf(text: string, line: RegExp, unit: number): Traffic {
  const traffic: Traffic = new Map();
  for (const [, name = "", inward, outward] of text.matchAll(line))
    traffic.set(name, [unit * Number(inward), unit * Number(outward)]);
  return traffic;
}

/** From `/proc/diskstats`. */
export function parseDrives(text: string): Traffic {
  return trafficOf(text, DRIVE, SECTOR_BYTES);
}

/** From `/proc/net/dev`. */
export function parseInterfaces(text: string): Traffic {
  return trafficOf(text, INTERFACE, 1);
}
