// llm-d's endpoint picker chooses the model server for each request. Its figures describe those servers' work a second
// time, so they are kept apart from the engines'.
import type { PickerFigure } from "../../../model/endpoint.ts";
import { readExposition } from "../exposition/reader.ts";
import { parseLabels, parseNumber, textOf } from "../exposition/values.ts";
import { isCount, sumOf, type Term } from "./amounts.ts";
import { MAX_MAPPED_SERIES } from "./collect.ts";
import { boundedName } from "./names.ts";
import type { SteadySums } from "./steady-sums.ts";

export const MAX_PICKER_FIGURES = 1024;

type Figure = PickerFigure["figure"];

interface PickerRule {
  /** Newest first. Some versions write two of them, and then the first counts. */
  names: readonly string[];
  by: readonly ("pool" | "server" | "model")[];
}

export const PICKER_RULES: Record<Figure, PickerRule> = {
  readyServers: { names: ["llm_d_epp_ready_endpoints", "inference_pool_ready_pods"], by: ["pool"] },
  averageWaiting: { names: ["llm_d_epp_average_queue_size", "inference_pool_average_queue_size"], by: ["pool"] },
  averageKvUsage: {
    names: ["llm_d_epp_average_kv_cache_utilization", "inference_pool_average_kv_cache_utilization"],
    by: ["pool"],
  },
  saturation: {
    names: ["llm_d_epp_flow_control_pool_saturation", "inference_extension_flow_control_pool_saturation"],
    by: ["pool"],
  },
  heldRequests: {
    names: ["llm_d_epp_flow_control_queue_size", "inference_extension_flow_control_queue_size"],
    by: ["pool"],
  },
  serverWaiting: {
    names: ["llm_d_epp_per_endpoint_queue_size", "inference_pool_per_pod_queue_size"],
    by: ["pool", "server"],
  },
  picks: {
    names: ["llm_d_epp_scheduler_attempts_total", "inference_extension_scheduler_attempts_total"],
    by: ["server"],
  },
  requests: {
    names: ["llm_d_epp_request_total", "inference_objective_request_total", "inference_model_request_total"],
    by: ["model"],
  },
  errors: {
    names: [
      "llm_d_epp_request_error_total",
      "inference_objective_request_error_total",
      "inference_model_request_error_total",
    ],
    by: ["model"],
  },
};

const THEIR_LABELS = {
  pool: ["name", "inference_pool"],
  server: ["model_server_endpoint", "model_server_pod", "endpoint_name", "pod_name"],
  model: ["model_name"],
};
const SIGNS = ["llm_d_epp_", "inference_pool_", "inference_objective_", "inference_model_", "inference_extension_"];
const FIGURE_BY_NAME = new Map(
  Object.entries(PICKER_RULES).flatMap(([figure, { names }]) => names.map((name) => [name, figure as Figure])),
);

interface Row extends Omit<PickerFigure, "value"> {
  terms: Map<string, Term>;
}

/** The rows of each series name that the body has. Absent when there are too many series to add up. */
async function rowsByName(body: Buffer): Promise<Map<string, Map<string, Row>> | undefined> {
  const found = new Map<string, Map<string, Row>>();
  let count = 0;
  await readExposition(body, {
    select(name) {
      const figure = FIGURE_BY_NAME.get(name);
      if (!figure) return undefined;
      const rows = found.get(name) ?? new Map<string, Row>();
      found.set(name, rows);
      return (labelText, valueText) => {
        const labels = parseLabels(labelText);
        if (!labels || labels.get("status") === "failure" || ++count > MAX_MAPPED_SERIES) return true;
        const identity: Omit<Row, "terms"> = { figure };
        for (const ours of PICKER_RULES[figure].by) {
          const raw = THEIR_LABELS[ours].map((theirs) => labels.get(theirs)).find(Boolean);
          identity[ours] = raw && boundedName(textOf(raw));
        }
        const key = JSON.stringify(identity);
        const row = rows.get(key) ?? { ...identity, terms: new Map() };
        rows.set(key, row);
        const value = parseNumber(valueText);
        const part = textOf(labelText);
        row.terms.set(part, { part, amount: isCount(value) ? value : undefined });
        return true;
      };
    },
  });
  return count > MAX_MAPPED_SERIES ? undefined : found;
}

export interface PickerScan {
  figures?: PickerFigure[];
  /** What a limit left out. */
  leftOut?: string;
}

/** Call it after `sums.begin()`. A body that is no picker's has no figures. */
export async function readPicker(body: Buffer, sums: SteadySums): Promise<PickerScan> {
  if (!SIGNS.some((sign) => body.includes(sign))) return {};
  const found = await rowsByName(body);
  if (!found) return { leftOut: `its picker figures are spread over more than ${MAX_MAPPED_SERIES} series` };
  const figures: PickerFigure[] = [];
  for (const { names } of Object.values(PICKER_RULES)) {
    const name = names.find((one) => found.has(one)) ?? "";
    for (const [key, { terms, ...identity }] of found.get(name) ?? []) {
      const value = name.endsWith("_total") ? sums.sum(key, terms) : sumOf(terms.values());
      if (typeof value === "number") figures.push({ ...identity, value });
    }
  }
  return {
    figures: figures.length > 0 ? figures.slice(0, MAX_PICKER_FIGURES) : undefined,
    leftOut: figures.length > MAX_PICKER_FIGURES ? `only its first ${MAX_PICKER_FIGURES} figures are read` : undefined,
  };
}
