import type { Address } from "../client/target.ts";
import type { Timeline } from "../client/timeline.ts";
import type { Transport } from "../client/transport.ts";
import type { TelemetrySources } from "../telemetry/sources.ts";
import type { Bench } from "./lab.ts";

/** What is probed: real servers, or the simulator. */
export interface World extends Pick<Bench, "watchStrain"> {
  simulated: boolean;
  addresses: readonly Address[];
  timeline: Timeline;
  transport: Transport;
  /** The caller stops what this starts. */
  telemetry(): Promise<Pick<TelemetrySources, "feeds" | "notes">>;
}
