// What a device can do. A reading beyond that is a driver's sentinel or a glitch, and is left out.
import type { Activity, Device, DeviceProcess, Partition } from "../../model/device.ts";

/** The fixed limits are several times what the largest device of today reaches. */
const MOST = {
  watts: 10_000,
  memoryBytes: 16 * 2 ** 40,
  celsius: 200,
  coreHertz: 10e9,
  memoryHertz: 40e9,
  fanRatio: 2,
  pcieGeneration: 8,
  pcieWidth: 32,
  pcieBytesPerSecond: 1e12,
  encoderSessions: 4096,
  repairs: 60_000,
  errors: 2 ** 32 - 2,
};
export const MOST_LINK_BYTES_PER_SECOND = 1e13;
const LEAST_CELSIUS = -60;

/** A card draws more than its limit for moments, and for longer just after the limit has been lowered. */
const POWER_HEADROOM = 4;
/** An overclocked GPU runs above the highest clock that its driver names. */
const CLOCK_HEADROOM = 1.5;

export function mostWatts({ powerLimitWatts }: Device): number {
  return powerLimitWatts ? Math.min(POWER_HEADROOM * powerLimitWatts, MOST.watts) : MOST.watts;
}

/**
 * The object itself when this reading of it is absent or in range, and otherwise a copy without the reading.
 * Sound readings are the rule, so a round usually copies nothing.
 */
function bounded<T extends object>(readings: T, key: keyof T, most: number, least = 0): T {
  const value = readings[key];
  return typeof value !== "number" || (value >= least && value <= most) ? readings : { ...readings, [key]: undefined };
}

function allBounded<T extends object>(readings: T, most: number, least = 0): T {
  let result = readings;
  for (const key in readings) result = bounded(result, key, most, least);
  return result;
}

/** Applies `check` to one part of an object, and copies the object only if that changes the part. */
function withPart<T extends object, K extends keyof T>(whole: T, key: K, check: (part: NonNullable<T[K]>) => T[K]): T {
  const part = whole[key];
  if (part === undefined || part === null) return whole;
  const checked = check(part);
  return checked === part ? whole : { ...whole, [key]: checked };
}

function eachChecked<T>(items: T[], check: (item: T) => T): T[] {
  return items.every((item) => check(item) === item) ? items : items.map(check);
}

function boundedActivity<T extends Activity>(reported: T): T {
  let activity = bounded(reported, "smOccupancy", 1);
  activity = bounded(activity, "graphicsEngineActive", 1);
  return withPart(activity, "lanes", (lanes) => allBounded(lanes, 1));
}

function boundedMemory<T extends Device | Partition>(reported: T): T {
  const memory = bounded(reported, "memoryTotalBytes", MOST.memoryBytes);
  return bounded(memory, "memoryUsedBytes", memory.memoryTotalBytes ?? MOST.memoryBytes);
}

function boundedProcess(reported: DeviceProcess, mostBytes: number): DeviceProcess {
  let process = bounded(reported, "memoryBytes", mostBytes);
  process = bounded(process, "utilization", 1);
  process = bounded(process, "encoderUtilization", 1);
  return bounded(process, "decoderUtilization", 1);
}

function boundedClocks(reported: Device): Device {
  const device = withPart(reported, "maxClockHertz", (highest) =>
    bounded(bounded(highest, "core", MOST.coreHertz), "memory", MOST.memoryHertz),
  );
  const { core, memory } = device.maxClockHertz ?? {};
  return withPart(device, "clockHertz", (reportedClocks) => {
    let clocks = bounded(reportedClocks, "core", core ? CLOCK_HEADROOM * core : MOST.coreHertz);
    clocks = bounded(clocks, "memory", memory ? CLOCK_HEADROOM * memory : MOST.memoryHertz);
    return bounded(clocks, "video", MOST.coreHertz);
  });
}

function boundedLinks(reported: Device): Device {
  const device = withPart(reported, "pcie", (reportedLink) => {
    let link = bounded(reportedLink, "generation", MOST.pcieGeneration, 1);
    link = bounded(link, "maxGeneration", MOST.pcieGeneration, 1);
    link = bounded(link, "width", MOST.pcieWidth, 1);
    link = bounded(link, "maxWidth", MOST.pcieWidth, 1);
    link = bounded(link, "txBytesPerSecond", MOST.pcieBytesPerSecond);
    return bounded(link, "rxBytesPerSecond", MOST.pcieBytesPerSecond);
  });
  return withPart(device, "nvlink", (links) =>
    bounded(
      bounded(links, "txBytesPerSecond", MOST_LINK_BYTES_PER_SECOND),
      "rxBytesPerSecond",
      MOST_LINK_BYTES_PER_SECOND,
    ),
  );
}

function boundedErrors(reported: Device): Device {
  let device = bounded(reported, "eccUncorrectedSinceReset", MOST.errors);
  device = withPart(device, "lifetimeEccErrors", (errors) => allBounded(errors, MOST.errors));
  device = withPart(device, "remappedRows", (rows) => allBounded(rows, MOST.repairs));
  return withPart(device, "retiredPages", (pages) => allBounded(pages, MOST.repairs));
}

/** The device without the readings that cannot be true. It holds for every vendor. */
export function withinBounds(reported: Device): Device {
  let device = boundedErrors(boundedLinks(boundedClocks(boundedMemory(boundedActivity(reported)))));
  device = bounded(device, "utilization", 1);
  device = bounded(device, "memoryUtilization", 1);
  device = bounded(device, "powerLimitWatts", MOST.watts);
  device = bounded(device, "powerWatts", mostWatts(device));
  device = bounded(device, "slowdownCelsius", MOST.celsius);
  device = bounded(device, "fanRatio", MOST.fanRatio);
  device = withPart(device, "cores", (cores) => allBounded(cores, 1));
  device = withPart(device, "temperatureCelsius", (sensors) => allBounded(sensors, MOST.celsius, LEAST_CELSIUS));
  device = withPart(device, "encoder", (encoder) => bounded(encoder, "sessions", MOST.encoderSessions));
  device = withPart(device, "partitions", (all) => eachChecked(all, (one) => boundedMemory(boundedActivity(one))));
  const mostBytes = device.memoryTotalBytes ?? MOST.memoryBytes;
  device = bounded(device, "memoryReservedBytes", mostBytes);
  return withPart(device, "processes", (all) => eachChecked(all, (one) => boundedProcess(one, mostBytes)));
}
