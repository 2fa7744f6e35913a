import { emitEach, type Family, type Value } from "./family.ts";

/** A family that `familiesOf` has yet to bind to its scope. */
export type UnboundFamily<T> = Omit<Family<T>, "scope">;

type Keyed = Readonly<Record<string, Value>> | undefined;

/** One series for each item, one for each key of a record, or whatever `read` writes. */
type Series<T> = ((item: T) => Value) | { by: string; of(item: T): Keyed } | Pick<Family<T>, "labels" | "read">;

const UNITS = [
  "bytes_per_second",
  "ratio",
  "bytes",
  "seconds",
  "watts",
  "joules",
  "celsius",
  "hertz",
  "blocks",
  "tokens",
];

function define<T>(type: Family["type"], suffix: string, help: string, series: Series<T>): UnboundFamily<T> {
  const unit = UNITS.find((one) => suffix.replace(/_total$/, "").endsWith(`_${one}`));
  const described = { name: `accel_${suffix}`, type, unit, help };
  if (typeof series === "function") return { ...described, read: (item, emit) => emit(series(item)) };
  if ("read" in series) return { ...described, ...series };
  return { ...described, labels: [series.by], read: (item, emit) => emitEach(series.of(item), emit) };
}

export function gauge<T>(suffix: string, help: string, series: Series<T>): UnboundFamily<T> {
  return define("gauge", suffix, help, series);
}

export function counter<T>(suffix: `${string}_total`, help: string, series: Series<T>): UnboundFamily<T> {
  return define("counter", suffix, help, series);
}

export function histogram<T>(suffix: string, help: string, series: Series<T>): UnboundFamily<T> {
  return define("histogram", suffix, help, series);
}
