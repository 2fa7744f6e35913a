import type { EngineReading } from "../../../model/engine.ts";
import { type LineCounts, readExposition } from "../exposition/reader.ts";
import { Collector, MAX_ENGINES, MAX_MAPPED_SERIES } from "./collect.ts";
import { figuresOf, readingOf } from "./figures.ts";
import { merge } from "./merge.ts";

export interface EngineScan extends LineCounts {
  engines: EngineReading[];
  /** What a limit left out. */
  leftOut?: string;
}

/** The engines in a metrics body, under one schema. */
export async function readEngines(body: Buffer): Promise<EngineScan> {
  const collector = new Collector();
  const counts = await readExposition(body, collector);
  if (collector.overflow === "series") {
    // Sums over only the first series would be wrong.
    return {
      ...counts,
      engines: [],
      leftOut: `its engine figures are spread over more than ${MAX_MAPPED_SERIES} series`,
    };
  }
  const engines = merge([...collector.groups.values()].map(figuresOf)).map(readingOf);
  const leftOut = collector.overflow && `only its first ${MAX_ENGINES} models and ranks are read`;
  return { ...counts, engines, leftOut };
}
