// Turns what an endpoint said, and what discovery knows of its process, into the sample that the agent gets.
import type { Endpoint } from "../../../model/endpoint.ts";
import { type EngineReading, surest } from "../../../model/engine.ts";
import type { Owner } from "../discovery/inspector.ts";
import { isRuntimeSeries } from "../exposition/plain.ts";
import type { Refusal } from "./readers/client.ts";
import type { EndpointReading } from "./readers/reader.ts";

const NOTHING_LISTENS = new Set<Refusal["code"]>(["GONE", "ECONNREFUSED", "EHOSTUNREACH"]);

export function failureOf({ code }: Refusal): Endpoint["failure"] {
  if (code === "LATE") return "silent";
  return NOTHING_LISTENS.has(code) ? "gone" : "error";
}

/** The engine that a process is, unless it is only a wrapper or a host that may have no engine inside. */
export function engineOf(owner: Owner | undefined): string | undefined {
  const table = owner?.enginePort?.table;
  return table && table.kind !== "wrapper" && !table.isHost ? table.engine : undefined;
}

/** Adds what only the engine's flags say. */
export function withOptions(engines: readonly EngineReading[], owner: Owner | undefined): EngineReading[] {
  const ownRows = engines.filter(({ engine }) => engine === owner?.engine?.engine);
  const slotsHold = ownRows.length === 1 || owner?.engine?.slotsSetting?.isPerRank;
  return engines.map((row) => ({
    ...row,
    role: surest(row.role, owner?.role),
    slots: row.slots ?? (slotsHold && ownRows.includes(row) ? owner?.slots : undefined),
    cpuSetting: row.cpuSetting ?? owner?.cpuSetting,
  }));
}

/** Explains an answer that has none of an engine's series, where some were to be expected. */
export function silenceOf(
  { engines, series, enginesLeftOut }: EndpointReading,
  owner: Owner | undefined,
  origin: Endpoint["origin"],
): Pick<Endpoint, "detail" | "fix" | "statisticsOff"> | undefined {
  if (engines.length > 0 || !series || enginesLeftOut) return undefined;
  const { table, rule } = owner?.enginePort ?? {};
  if (table && rule?.enable && !table.isSilentAtFirst) {
    const detail = `it is ${table.title}, but reports none of that engine's figures`;
    return { statisticsOff: true, detail, fix: `To get them, ${rule.enable}.` };
  }
  const isBarePython =
    series.some(({ name }) => name.startsWith("python_")) &&
    series.every(({ name }) => isRuntimeSeries(name) || name.startsWith("http_"));
  if (origin !== "configured" || table || !isBarePython) return undefined;
  return {
    statisticsOff: true,
    detail: "it reports only the figures of its Python runtime",
    fix: "If it is vLLM, start it without --disable-log-stats.",
  };
}
