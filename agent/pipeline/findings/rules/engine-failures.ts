import { formatNumber, formatPercent, formatSeconds } from "../../../../common/text/format.ts";
import { activityOfAll, type BusyState, deviceActivity } from "../../../model/activity.ts";
import type { Endpoint } from "../../../model/endpoint.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Engine } from "../../../model/workload.ts";
import { nameOf, remedy } from "./engine-advice.ts";
import { atLeast, ENGINES, type Rule, readings } from "./rule.ts";

/** An engine can be silent for minutes while it loads its model, and llama.cpp while it reads a prompt on the CPU. */
const LONGEST_SILENCE_SECONDS = 300;

/** How long a standstill is put down to a long prompt. Idle devices read none, and busy ones may well. */
const PATIENCE_SECONDS: Readonly<Record<BusyState, number>> = { idle: 15, unknown: 45, busy: 120 };
/** Where tokens are counted only when a request ends, one long reply looks like a standstill. */
const LONGEST_REPLY_SECONDS = 600;

const FAILING_SHARE = 0.02;

const HOW_IT_FAILED = {
  gone: "has exited",
  silent: "does not answer",
  error: "answers with an error",
} as const;

function downAdvice({ failure, engine, namespace, pod, pid, fix }: Endpoint): string {
  const logs = pod && `\`kubectl -n ${namespace} logs ${pod}\``;
  if (failure === "gone") {
    const where = logs
      ? `Read ${logs}, with --previous if it has restarted, and look in \`kubectl describe pod\` for OOMKilled.`
      : "Read the end of its log, and look in `dmesg` for the out-of-memory killer.";
    return `${where} Start it again, unless it was stopped on purpose.`;
  }
  const read = `Read ${logs ?? "its log"}`;
  if (failure !== "silent")
    return [`${read}, and send it one short request to see whether it still serves.`, fix].join(" ").trim();
  const state =
    pid === undefined
      ? ""
      : ` \`ps -o stat,pcpu -p ${pid}\` shows T for a stopped process and D for one that is stuck in a driver.`;
  const batch =
    engine === "llamacpp" ? " If it is busy on the CPU, it answers only between batches: lower --batch-size." : "";
  return `${read}, and restart it if it hangs.${state}${batch}`;
}

export const engineDown: Rule<Endpoint> = {
  kind: "engine_down",
  scope: {
    subjects: ({ snapshot }) => snapshot.endpoints,
    key: ({ endpoint }) => endpoint,
    names: ({ endpoint }) => ({ endpoint }),
  },
  when: `An engine that has answered before has exited, is silent, or answers with an error. One that has never answered, and a llama.cpp that keeps computing, count after ${LONGEST_SILENCE_SECONDS / 60} minutes of silence. A pod that is being deleted does not count.`,
  severity: "warning",
  holdSeconds: 15,
  atAGlance: true,
  clearSeconds: 5,
  check(endpoint, { snapshot }) {
    const { up, engine, failure = "error", lastUpAt, detail, model, namespace, pod } = endpoint;
    if (up || engine === undefined || (lastUpAt === undefined && failure !== "silent")) return undefined;
    const lastAnswer =
      lastUpAt === undefined
        ? "it has not answered since the agent found it, and may still be loading"
        : `last answer ${formatSeconds(Math.round((snapshot.at - lastUpAt) / 1000))} ago`;
    const mayBeInBatch = engine === "llamacpp" && endpoint.computing;
    const cpu = endpoint.computing && "its process keeps using the CPU";
    const evidence = [detail, lastAnswer, cpu, model && `model ${model}`, pod && `pod ${namespace}/${pod}`];
    return {
      severity: "warning",
      summary: `${nameOf(endpoint)} ${HOW_IT_FAILED[failure]}.`,
      evidence: evidence.flatMap((line) => line || []),
      advice: downAdvice(endpoint),
      holdSeconds: lastUpAt === undefined || mayBeInBatch ? LONGEST_SILENCE_SECONDS : undefined,
    };
  },
};

function activityOf(engine: Engine, { devices }: Snapshot): BusyState {
  return activityOfAll(devices.filter(({ uuid }) => engine.devices.includes(uuid)).map(deviceActivity));
}

function patienceWith(engine: Engine, activity: BusyState): number {
  const atEnd = engine.countedAtEnd?.includes("generatedTokens");
  if (atEnd && activity !== "idle") return LONGEST_REPLY_SECONDS;
  // llama.cpp may read a prompt on the CPU, and it answers for its metrics only while its main loop runs.
  if (engine.engine === "llamacpp") return atEnd ? LONGEST_REPLY_SECONDS : PATIENCE_SECONDS.busy;
  // Other engines refresh their gauges only now and then, so requests that have ended still show. SGLang takes 30 s.
  if (activity === "idle" && engine.engine !== "vllm") return PATIENCE_SECONDS.unknown;
  return PATIENCE_SECONDS[activity];
}

export function isStalled(engine: Engine, snapshot: Snapshot): boolean {
  const { standstillSeconds } = engine.rates;
  return standstillSeconds !== undefined && standstillSeconds >= patienceWith(engine, activityOf(engine, snapshot));
}

function stallAdvice(engine: Engine, activity: BusyState): string {
  if (!engine.requestsRunning && engine.requestsAwaitingKv) {
    return `Its requests wait for KV blocks from a prefill worker, so ${remedy(engine, "transfers")}.`;
  }
  const cause =
    activity === "busy" && engine.devices.length > 1
      ? "Busy devices without tokens are typical of a collective that hangs: look in its log for NCCL errors, and at the devices' findings."
      : "Look in its log for a worker that has died, and at the devices' findings.";
  const isPython = engine.engine === "vllm" || engine.engine === "sglang";
  const stacks = isPython ? " `py-spy dump --pid PID` on a worker shows where it waits." : "";
  return `Send it one short request, and restart it if that hangs too, because its health check can still pass. ${cause}${stacks}`;
}

export const engineStalled: Rule<Engine> = {
  kind: "engine_stalled",
  scope: ENGINES,
  when: `It has requests, but no token has come and its KV usage has not changed for ${PATIENCE_SECONDS.unknown} s. That is ${PATIENCE_SECONDS.idle} s for vLLM on idle devices, ${PATIENCE_SECONDS.busy} s on busy devices and for llama.cpp, and up to ${LONGEST_REPLY_SECONDS / 60} minutes where tokens are counted only when a request ends.`,
  severity: "warning",
  holdSeconds: 5,
  clearSeconds: 5,
  check(engine, { snapshot }) {
    if (!isStalled(engine, snapshot)) return undefined;
    const activity = activityOf(engine, snapshot);
    return {
      severity: "warning",
      summary: `${nameOf(engine)} has requests, and gives no tokens.`,
      evidence: [
        `no token for ${formatSeconds(Math.round(engine.rates.standstillSeconds ?? 0))}`,
        ...readings(formatNumber, { running: engine.requestsRunning, waiting: engine.requestsWaiting }),
        ...readings(formatPercent, { "KV usage": engine.kvUsage }),
        ...(activity === "unknown" ? [] : [`its devices are ${activity}`]),
      ],
      advice: stallAdvice(engine, activity),
    };
  },
};

export const kvTransferFailing: Rule<Engine> = {
  kind: "kv_transfer_failing",
  scope: ENGINES,
  when: `KV transfers between prefill and decode fail, or their blocks expire unfetched, for at least ${formatPercent(FAILING_SHARE)} of its transfers or requests.`,
  severity: "warning",
  // Longer than a failure stays in the rate's window, so one failure cannot raise it.
  holdSeconds: 20,
  presence: 0.25,
  clearSeconds: 60,
  check(engine) {
    const { peerFailuresPerSecond: failures, peerTransfersPerSecond: transfers, requestsPerSecond } = engine.rates;
    if (!failures) return undefined;
    // The side that is read from counts no transfers, so its failures are compared with its requests.
    const attempts = Math.max(failures + (transfers ?? 0), requestsPerSecond ?? 0);
    if (!atLeast(failures / attempts, FAILING_SHARE)) return undefined;
    const { peerTransferFailures, peerNotificationFailures, peerExpiredRequests } = engine.counters;
    const onlyExpired = !peerTransferFailures && !peerNotificationFailures;
    return {
      severity: "warning",
      summary: onlyExpired
        ? `No decode worker fetches some of the KV blocks that ${nameOf(engine)} prepares.`
        : `KV transfers of ${nameOf(engine)} fail, so prompts are read again or their requests fail.`,
      evidence: readings(formatNumber, {
        "failures a second": failures,
        "good transfers a second": transfers,
        "failed transfers in all": peerTransferFailures,
        "failed notifications in all": peerNotificationFailures,
        "expired requests in all": peerExpiredRequests,
      }),
      advice: onlyExpired
        ? `See whether the decode workers are down or queueing. If they are not, ${remedy(engine, "transfers")}.`
        : `Look at the network findings of both nodes. Then ${remedy(engine, "transfers")}.`,
    };
  },
};
