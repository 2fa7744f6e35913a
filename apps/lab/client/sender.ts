import { type Phase, type Row, rounded } from "../results/rows.ts";
import { exchange, type Link, type Reply } from "./exchange.ts";
import { completionCall, type Question, type Target } from "./target.ts";

export const MAX_OPEN_REQUESTS = 4096;

export interface Request extends Question {
  /** `measure` when left out. */
  phase?: Phase;
  kind?: string;
  /** When it was due. Latency counts from then, so that a probe that runs late hides no waiting. */
  scheduledMs?: number;
}

/** A row before it has its place in an experiment. */
export type Measured = Omit<Row, "id" | "experiment" | "step" | "level" | "round">;

export type Sender = (target: Target, request: Request) => Promise<Measured>;

function latencies({ firstAt, lastAt, endedAt, outputTokens, fault }: Reply, from: number): Partial<Measured> {
  if (fault || firstAt === undefined || lastAt === undefined) return {};
  const gaps = (outputTokens ?? 0) - 1;
  return {
    ttftMs: rounded(firstAt - from, 2),
    tpotMs: gaps > 0 && lastAt > firstAt ? rounded((lastAt - firstAt) / gaps, 4) : undefined,
    e2eMs: rounded(endedAt - from, 2),
  };
}

export function createSender(link: Link, clean: (text: string) => string): Sender {
  let open = 0;
  return async (target, request) => {
    const call = completionCall(target, request);
    const sentMs = link.timeline.now();
    // A timer may fire a fraction of a millisecond early.
    const scheduledMs = Math.min(sentMs, request.scheduledMs ?? sentMs);
    const detail = `${MAX_OPEN_REQUESTS} requests were open already`;
    const reply: Reply =
      open++ < MAX_OPEN_REQUESTS
        ? await exchange(link, call)
        : { endedAt: sentMs, body: "", fault: { outcome: "probe_limit", detail } };
    open--;
    return {
      target: target.name,
      phase: request.phase ?? "measure",
      kind: request.kind,
      scheduledMs: rounded(scheduledMs, 2),
      sentMs: rounded(sentMs, 2),
      endedMs: rounded(reply.endedAt, 2),
      ...latencies(reply, scheduledMs),
      promptTokens: reply.promptTokens,
      outputTokens: reply.outputTokens,
      cachedTokens: reply.cachedTokens,
      outcome: reply.fault?.outcome ?? "ok",
      httpStatus: reply.status,
      detail: reply.fault && clean(reply.fault.detail),
    };
  };
}
