import { formatNumber, formatPercent, formatSeconds } from "../../../../common/text/format.ts";
import type { Endpoint } from "../../../model/endpoint.ts";
import type { Engine } from "../../../model/workload.ts";
import { nameOf, remedy } from "./engine-advice.ts";
import { atLeast, atMost, ENGINES, type Rule, readings } from "./rule.ts";

/** An engine can be silent for minutes while it loads its model, and llama.cpp while it reads a prompt on the CPU. */
const LONGEST_SILENCE_SECONDS = 300;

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
  when: `An engine that has answered before has exited, is silent, or answers with an error. One that has never answered counts after ${LONGEST_SILENCE_SECONDS / 60} minutes of silence. A pod that is being deleted does not count.`,
  severity: `warning; info for the first ${LONGEST_SILENCE_SECONDS / 60} minutes of a silent llama.cpp that keeps computing`,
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
    const silentSeconds = lastUpAt === undefined ? undefined : (snapshot.at - lastUpAt) / 1000;
    const mayBeInBatch = engine === "llamacpp" && endpoint.computing && atMost(silentSeconds, LONGEST_SILENCE_SECONDS);
    const cpu = endpoint.computing && "its process keeps using the CPU";
    const evidence = [detail, lastAnswer, cpu, model && `model ${model}`, pod && `pod ${namespace}/${pod}`];
    return {
      severity: mayBeInBatch ? "info" : "warning",
      summary: `${nameOf(endpoint)} ${HOW_IT_FAILED[failure]}${mayBeInBatch ? ", and may be in a long batch" : ""}.`,
      evidence: evidence.flatMap((line) => line || []),
      advice: downAdvice(endpoint),
      holdSeconds: lastUpAt === undefined ? LONGEST_SILENCE_SECONDS : undefined,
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
