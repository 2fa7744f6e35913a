import { textOf } from "../../../common/json-values.ts";

interface Dimension {
  /** What to multiply by for the base unit. `""` is a bare number, where the tools leave no doubt about it. */
  units: Map<string, number>;
  /** Outside these bounds, in the base unit, a figure is a sentinel or an error. */
  least: number;
  most: number;
}

function dimension(least: number, most: number, units: Record<string, number>): Dimension {
  return { least, most, units: new Map(Object.entries(units)) };
}

const DIMENSIONS = {
  power: dimension(0, 50_000, { uW: 1e-6, µW: 1e-6, μW: 1e-6, mW: 1e-3, W: 1, kW: 1e3 }),
  temperature: dimension(-60, 200, { C: 1, "°C": 1, "℃": 1, mC: 1e-3, "m°C": 1e-3 }),
  clock: dimension(0, 1e11, { Hz: 1, kHz: 1e3, KHz: 1e3, MHz: 1e6, GHz: 1e9 }),
  memory: dimension(0, 2 ** 50, {
    "": 1,
    B: 1,
    kB: 1e3,
    KB: 1e3,
    MB: 1e6,
    GB: 1e9,
    TB: 1e12,
    KiB: 2 ** 10,
    MiB: 2 ** 20,
    GiB: 2 ** 30,
    TiB: 2 ** 40,
  }),
  // A ratio of two cycle counters that are not read at one instant can pass 100% by a little.
  utilization: dimension(0, 1.02, { "": 0.01, "%": 0.01 }),
};

const QUANTITY = /^([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?) *(\D*)$/i;

/** Reads figures with the units that the text gives them, and keeps a list of the units that it did not know. */
export class Quantities {
  /** Each completes "TOOL prints …". */
  readonly unknownUnits = new Set<string>();

  watts(value: unknown): number | undefined {
    return this.#read("power", value);
  }

  celsius(value: unknown): number | undefined {
    return this.#read("temperature", value);
  }

  hertz(value: unknown): number | undefined {
    return this.#read("clock", value);
  }

  bytes(value: unknown): number | undefined {
    const bytes = this.#read("memory", value);
    return bytes === undefined ? undefined : Math.round(bytes);
  }

  /** From a percentage, whatever its size. */
  ratio(value: unknown): number | undefined {
    const ratio = this.#read("utilization", value);
    return ratio === undefined ? undefined : Math.min(1, ratio);
  }

  /** A capacity of 0, or a use above it, is a failed reading. */
  memory(used: unknown, total: unknown): { memoryUsedBytes?: number; memoryTotalBytes?: number } {
    const usedBytes = this.bytes(used);
    const totalBytes = this.bytes(total);
    if (totalBytes === 0) return {};
    const possible = usedBytes !== undefined && usedBytes <= (totalBytes ?? usedBytes);
    return { memoryUsedBytes: possible ? usedBytes : undefined, memoryTotalBytes: totalBytes };
  }

  #read(kind: keyof typeof DIMENSIONS, value: unknown): number | undefined {
    const [, amount, unit] = QUANTITY.exec(textOf(value) ?? "") ?? [];
    if (unit === undefined) return undefined;
    const { units, least, most } = DIMENSIONS[kind];
    const factor = units.get(unit);
    if (factor === undefined) {
      this.unknownUnits.add(unit ? `${kind} in the unknown unit "${unit.slice(0, 12)}"` : `${kind} without a unit`);
      return undefined;
    }
    // Rounding takes off the binary noise of the multiplication, so that 4.4% is 0.044.
    const figure = Number((Number(amount) * factor).toPrecision(15));
    return figure >= least && figure <= most ? figure : undefined;
  }
}

/** Splits a table's `2.4GB / 15.7GiB`, or `0.00/47.50 GiB (0.00%)`, where one unit serves both. */
export function splitMemory(cell: string | undefined): [used?: string, total?: string] {
  const figures = textOf(cell)?.replace(/\(.*/, "").replace(/N\/A/gi, "-") ?? "";
  const [used = "", total = ""] = figures.split("/").map((part) => part.trim());
  if (!/\d$/.test(used)) return [used, total];
  // Without the total's unit, a bare figure here must not be taken for bytes.
  const [, unit] = /\d *([A-Za-z]+)$/.exec(total) ?? [];
  return unit ? [used + unit, total] : [];
}
