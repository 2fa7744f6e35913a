// What the simulators were told, and when. All times in the drill are `performance.now()`.
export interface Series {
  name: string;
  labels: Record<string, string>;
  value: number;
}

/** The families that have planted values, each with the labels that say what was measured. */
const PLANTED: Record<string, string[]> = {
  accel_utilization_ratio: ["uuid"],
  accel_memory_used_bytes: ["uuid"],
  accel_power_watts: ["uuid"],
  accel_temperature_celsius: ["uuid", "sensor"],
  accel_lane_active_ratio: ["uuid", "lane"],
  accel_core_active_ratio: ["uuid", "core"],
  accel_partition_memory_used_bytes: ["uuid", "partition"],
  accel_partition_lane_active_ratio: ["uuid", "partition", "lane"],
  accel_workload_memory_used_bytes: ["uuid", "workload"],
  accel_allocation_info: ["uuid", "pod"],
  accel_kv_usage_ratio: ["endpoint"],
  accel_engine_requests_running: ["endpoint"],
};

/** Older values are forgotten, and would then count as invented rather than stale. */
const MEMORY_MS = 120_000;

function keyOf(name: string, labels: Record<string, string>) {
  return `${name}{${PLANTED[name].map((label) => labels[label])}}`;
}

export class Truth {
  readonly #values = new Map<string, { value: number; from: number; to: number }[]>();
  readonly #ceilings = new Map<string, number>();

  /** From `at` on this is the true value. `undefined` says that there is none. */
  plant(name: string, labels: Record<string, string>, value: number | undefined, at = performance.now()) {
    const key = keyOf(name, labels);
    const values = this.#values.get(key) ?? [];
    const last = values.at(-1);
    if (last?.to === Infinity) last.to = at;
    if (value !== undefined) values.push({ value, from: at, to: Infinity });
    this.#values.set(key, values);
  }

  forgetOldValues(now: number) {
    for (const [key, values] of this.#values) {
      while (values[0]?.to < now - MEMORY_MS) values.shift();
      if (values.length === 0) this.#values.delete(key);
    }
  }

  /**
   * How long before `start` the series' value was last true: 0 if it was at some time up to `end`, and `Infinity` if it
   * never was. `undefined` for a family in which nothing is planted.
   */
  ageOf({ name, labels, value }: Series, start: number, end: number) {
    if (!PLANTED[name]) return undefined;
    const match = this.#values
      .get(keyOf(name, labels))
      ?.findLast((one) => one.from <= end && Math.abs(one.value - value) < 1e-6);
    return match ? Math.max(0, start - match.to) : Infinity;
  }

  raiseXid(uuid: string, xid: number) {
    this.#ceilings.set(`${uuid} ${xid}`, this.xidsRaised(uuid, `${xid}`) + 1);
  }

  xidsRaised(uuid: string, xid: string) {
    return this.#ceilings.get(`${uuid} ${xid}`) ?? 0;
  }
}
