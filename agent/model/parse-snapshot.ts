// Checks a snapshot that came from another agent or a file. Only the views that read those import this module.
import * as z from "zod/mini";
import { SNAPSHOT_VERSION, type Snapshot } from "./snapshot.ts";

const text = z.string();
const number = z.number();
const maybe = z.optional;
const list = z.array;

/** A later release may add values to a set of words, so any text passes. */
function word<T extends string>(): z.ZodMiniType<T> {
  return z.custom<T>((value) => typeof value === "string");
}

function optionals<K extends string, T extends z.ZodMiniType>(type: T, ...keys: K[]): Record<K, z.ZodMiniOptional<T>> {
  return Object.fromEntries(keys.map((key) => [key, maybe(type)])) as Record<K, z.ZodMiniOptional<T>>;
}

const keyed = z.record(text, number);
const numbers = maybe(keyed);
const flags = maybe(z.record(text, z.boolean()));
const activity = { lanes: numbers, ...optionals(number, "smOccupancy", "graphicsEngineActive") };
const repairs = maybe(
  z.looseObject({ ...optionals(number, "corrected", "uncorrected"), ...optionals(z.boolean(), "pending", "failed") }),
);

const partition = z.looseObject({
  partition: text,
  profile: maybe(text),
  uuids: list(text),
  laneActiveSeconds: numbers,
  ...activity,
  ...optionals(number, "smCount", "memoryUsedBytes", "memoryTotalBytes"),
});

const deviceProcess = z.looseObject({
  pid: number,
  ...optionals(text, "name", "partition", "workload"),
  ...optionals(number, "memoryBytes", "utilization", "encoderUtilization", "decoderUtilization"),
});

const device = z.looseObject({
  vendor: text,
  device: text,
  uuid: text,
  index: number,
  card: text,
  up: z.boolean(),
  memoryKind: word<"dedicated">(),
  laneSource: word<"none">(),
  ...optionals(text, "model", "laneHint", "architecture", "driverVersion", "cudaVersion", "firmwareVersion"),
  ...optionals(text, "serial", "pciBusId", "pciDeviceId", "downReason"),
  ...optionals(number, "minor", "numaNode", "utilization", "memoryUtilization", "powerWatts", "powerLimitWatts"),
  ...optionals(number, "memoryUsedBytes", "memoryTotalBytes", "memoryReservedBytes"),
  ...optionals(number, "slowdownCelsius", "fanRatio", "performanceState", "eccUncorrectedSinceReset"),
  ...activity,
  ...optionals(keyed, "cores", "temperatureCelsius", "clockHertz", "maxClockHertz"),
  ...optionals(keyed, "pcie", "nvlink", "encoder", "xidLastSeen", "lifetimeEccErrors"),
  throttled: flags,
  remappedRows: repairs,
  retiredPages: repairs,
  counters: z.looseObject({
    ...optionals(number, "energyJoules", "busySeconds", "pcieReplays", "nvlinkTxBytes", "nvlinkRxBytes"),
    ...optionals(keyed, "laneActiveSeconds", "throttledSeconds", "xidErrors", "eccErrors", "nvlinkErrors"),
  }),
  partitions: maybe(list(partition)),
  processes: maybe(list(deviceProcess)),
});

const host = z.looseObject({
  ...optionals(text, "hostname", "os", "kernel", "cpuModel"),
  ...optionals(number, "cpuCount", "uptimeSeconds", "cpuUtilization", "cpuIowait", "cpuBusiest"),
  ...optionals(number, "memoryUsedBytes", "memoryTotalBytes", "diskReadBytesPerSecond", "diskWrittenBytesPerSecond"),
  ...optionals(number, "networkReceivedBytesPerSecond", "networkSentBytesPerSecond"),
  filesystems: maybe(list(z.looseObject({ mount: text, usedBytes: number, totalBytes: number }))),
  counters: numbers,
});

const use = optionals(number, "memoryBytes", "activeRatio", "powerWatts", "activeSeconds", "energyJoules");
const place = optionals(text, "namespace", "pod", "container");

const workload = z.looseObject({
  id: text,
  name: text,
  kind: word<"pod">(),
  ...place,
  shares: list(z.looseObject({ uuid: text, pids: list(number), ...use })),
});

const pod = z.looseObject({
  namespace: text,
  pod: text,
  role: maybe(word<"both">()),
  labels: maybe(z.record(text, text)),
  owner: maybe(z.looseObject({ kind: text, name: text })),
});

const endpoint = z.looseObject({
  endpoint: text,
  url: text,
  origin: word<"discovered">(),
  up: z.boolean(),
  at: number,
  ...place,
  ...optionals(text, "detail", "fix"),
  ...optionals(number, "pid", "malformedLines"),
  series: maybe(list(z.looseObject({ name: text, kind: word<"gauge">(), value: number }))),
});

const histogram = z.looseObject({ bounds: list(number), counts: list(number), count: number, sum: maybe(number) });

const engine = z.looseObject({
  id: text,
  endpoint: text,
  engine: text,
  devices: list(text),
  role: maybe(word<"both">()),
  slo: maybe(word<"met">()),
  ...place,
  ...use,
  ...optionals(text, "model", "rank", "workload"),
  ...optionals(number, "kvUsage", "kvUsedBlocks", "kvCapacityBlocks", "kvBlockSizeTokens", "kvCapacityTokens"),
  ...optionals(number, "requestsRunning", "requestsWaiting"),
  counters: keyed,
  kvTransfers: maybe(list(z.looseObject({ from: word<"host">(), to: word<"host">(), blocks: number }))),
  latency: maybe(z.record(text, histogram)),
  rates: z.looseObject({
    ...optionals(
      number,
      "requestsPerSecond",
      "promptTokensPerSecond",
      "generatedTokensPerSecond",
      "preemptionsPerSecond",
    ),
    ...optionals(number, "offloadBlocksPerSecond", "onboardBlocksPerSecond", "prefixHitRatio", "joulesPerToken"),
    p95Seconds: numbers,
  }),
});

const finding = z.looseObject({
  kind: word<"device_down">(),
  severity: word<"info">(),
  summary: text,
  evidence: list(text),
  advice: text,
  since: number,
  ...optionals(text, "uuid", "device", "endpoint"),
});

const source = z.looseObject({
  source: text,
  state: word<"ok">(),
  ...optionals(text, "detail", "fix"),
  ...optionals(number, "lastSuccess", "durationSeconds"),
  notes: maybe(list(z.looseObject({ detail: text, fix: maybe(text) }))),
});

const LATEST_DATE_MS = 8.64e15;

const snapshot: z.ZodMiniType<Snapshot> = z.looseObject({
  version: z.literal(SNAPSHOT_VERSION),
  time: number.check(z.gte(0), z.lte(LATEST_DATE_MS)),
  at: number,
  agent: z.looseObject({ version: text, demo: z.boolean(), intervalSeconds: number.check(z.positive()) }),
  host,
  devices: list(device),
  workloads: list(workload),
  allocations: list(
    z.looseObject({ uuid: text, partition: maybe(text), namespace: text, pod: text, container: text, resource: text }),
  ),
  pods: list(pod),
  endpoints: list(endpoint),
  engines: list(engine),
  findings: list(finding),
  sources: list(source),
});

function parsed<T>(schema: z.ZodMiniType<T>, value: unknown): T {
  const version = z.looseObject({ version: number }).safeParse(value).data?.version;
  if (version !== undefined && version > SNAPSHOT_VERSION) {
    throw new Error(
      `it has snapshot version ${version}, newer than this accelens reads (${SNAPSHOT_VERSION}): upgrade accelens`,
    );
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new Error(
    `it is no accelens snapshot: ${result.error.issues[0]?.path.join(".") || "the whole"} is missing or wrong`,
  );
}

/** Takes parsed JSON, and keeps fields that it does not know. Throws one line that names what is wrong. */
export function parseSnapshot(value: unknown): Snapshot {
  return parsed(snapshot, value);
}

export function parseHistory(value: unknown): Snapshot[] {
  return parsed(z.looseObject({ snapshots: list(snapshot) }), value).snapshots;
}
