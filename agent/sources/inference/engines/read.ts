import type { EngineReading } from "../../../model/engine.ts";
import { type LineCounts, readExposition } from "../exposition/reader.ts";
import { Collector, MAX_ENGINES, MAX_MAPPED_SERIES } from "./collect.ts";
import { figuresOf } from "./figures.ts";
import { merge } from "./merge.ts";
import { engineReadingOf } from "./reading.ts";
import type { Rule } from "./rules.ts";
import { SteadySums } from "./steady-sums.ts";

const MAX_HELP_BYTES = 512;

export interface EngineScan extends LineCounts {
  engines: EngineReading[];
  /** What a limit left out. */
  leftOut?: string;
  /** What would make an engine that reports no queue report one. */
  enableGauges?: string;
  /** It has an engine's series only for other servers. */
  isRouter?: boolean;
}

/** Few series need their help text, so it is searched for here and not collected with every line. */
function helpIn(body: Buffer, { prefix, name }: Rule): string | undefined {
  const start = body.indexOf(`# HELP ${prefix}${name}`);
  return start < 0 ? undefined : body.toString("latin1", start, start + MAX_HELP_BYTES).split("\n", 1)[0];
}

/** The engines in a metrics body, under one schema. `sums` carries an endpoint's counters from one reading to the next. */
export async function readEngines(body: Buffer, sums = new SteadySums()): Promise<EngineScan> {
  const collector = new Collector();
  const counts = await readExposition(body, collector);
  if (collector.overflow === "series" && collector.groups.size > 0) {
    // Sums over only the first series would be wrong.
    const leftOut = `its engine figures are spread over more than ${MAX_MAPPED_SERIES} series`;
    return { ...counts, engines: [], leftOut };
  }
  sums.begin();
  const merged = merge([...collector.groups.values()].map((group) => figuresOf(group, sums)));
  const hasQueue = merged.some(({ values }) => values.has("requestsRunning"));
  return {
    ...counts,
    engines: merged.map((figures) => engineReadingOf(figures, (rule) => helpIn(body, rule))),
    leftOut: collector.overflow === "engines" ? `only its first ${MAX_ENGINES} models and ranks are read` : undefined,
    isRouter: collector.hasRoutedSeries && merged.length === 0,
    enableGauges: hasQueue ? undefined : merged[0]?.table.enableGauges,
  };
}
