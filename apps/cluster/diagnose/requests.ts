// The two checks that send inference requests. They are the only part of the diagnosis that does more than read.
import { randomUUID } from "node:crypto";
import { isIPv6 } from "node:net";
import { median } from "simple-statistics";
import type { Clock } from "../../../common/clock.ts";
import { messageOf } from "../../../common/errors.ts";
import { formatSeconds } from "../../../common/text/format.ts";
import type { ClusterFeed, ProxyAnswer } from "../picture/feed.ts";
import type { ClusterPod, Picture } from "../picture/types/index.ts";
import { type Outcome, PASSED, raised, unchecked } from "./judge/check.ts";
import { type Judgement, merged, summarise } from "./judge/index.ts";
import { type Scene, sceneOf } from "./judge/scene.ts";
import { fullName } from "./judge/words.ts";

const REQUEST_FAILED = {
  kind: "request_failed",
  title: "A request gets an answer, through prefill and decode where they are split",
};
const REQUEST_SLOW = {
  kind: "request_slow",
  title: "A request takes less than three times as long as it usually does",
};

const MOST_REQUESTS = 64;
const AT_ONCE = 8;
const DEADLINE_MS = 30_000;
const TOKENS = 8;
const SLOW_RATIO = 3;
const LEAST_ROUNDS = 3;
const KEPT_ROUNDS = 20;
/** The routing sidecar asks the prefill pod that this header names. Without it, decode answers alone. */
const PREFILL_HEADER = "x-prefiller-host-port";
const ENGINE_PORT = 8000;

interface Path {
  pod: ClusterPod;
  prefill?: ClusterPod;
}

/** One path for each decode pod, with the prefill pods in turn, and one for each other workload. */
function pathsOf(scene: Scene): Path[] {
  const split = scene.groups.flatMap((group) => {
    const prefills = group.prefill.flatMap(scene.enginesOf);
    const decodes = group.decode.flatMap(scene.enginesOf);
    const count = decodes.length > 0 ? Math.max(decodes.length, prefills.length) : 0;
    return Array.from({ length: count }).flatMap((_, index) => {
      const pod = decodes[index % decodes.length];
      return pod ? [{ pod, prefill: prefills[index % prefills.length] }] : [];
    });
  });
  const covered = new Set(split.map(({ pod }) => pod.workload));
  const whole = scene.servers.filter(({ id, role }) => role === "model" && !covered.has(id));
  return [...split, ...whole.flatMap((workload) => scene.enginesOf(workload).slice(0, 1)).map((pod) => ({ pod }))];
}

function portOf(pod: ClusterPod): number {
  return pod.sidecarPort ?? pod.container?.port ?? ENGINE_PORT;
}

function nameOf({ pod, prefill }: Path): string {
  return prefill ? `${fullName(prefill)} and ${pod.name}` : fullName(pod);
}

function jsonOf({ text }: ProxyAnswer): { kind?: unknown; message?: unknown; choices?: unknown } | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

function answerInWords(answer: ProxyAnswer): string {
  const { message } = jsonOf(answer) ?? {};
  return `HTTP ${answer.status}: ${(typeof message === "string" ? message : answer.text).trim().slice(0, 200)}`;
}

type Attempt = { seconds: number } | { failure: string } | { unsent: string };

async function attempt(feed: ClusterFeed, { pod, prefill }: Path, clock: Clock): Promise<Attempt> {
  if (!pod.model) return { unsent: "the name of its model is not known" };
  const headers: Record<string, string> = {};
  if (prefill) {
    if (!prefill.ip || pod.sidecarPort === undefined)
      return { unsent: "its decode pod has no routing sidecar to ask prefill" };
    headers[PREFILL_HEADER] = `${isIPv6(prefill.ip) ? `[${prefill.ip}]` : prefill.ip}:${portOf(prefill)}`;
  }
  const target = { target: pod.id, port: portOf(pod) };
  // This shows that the way through the API server is open, so that a failure afterwards is the model's own.
  try {
    const answer = await feed.proxy({ ...target, path: "/v1/models" });
    if (answer.status !== 200)
      return { unsent: `it cannot be asked through the API server (${answerInWords(answer)})` };
  } catch (error) {
    return { unsent: `it cannot be asked through the API server (${messageOf(error)})` };
  }
  // A prompt that is new and fills several KV blocks cannot be answered from decode's own cache.
  const prompt = `${randomUUID()} ${"This request checks that the model answers. ".repeat(16)}`;
  const json = { model: pod.model, prompt, max_tokens: TOKENS, temperature: 0 };
  const start = clock.now();
  try {
    const answer = await feed.proxy({ ...target, path: "/v1/completions", json, headers, deadlineMs: DEADLINE_MS });
    const { choices } = jsonOf(answer) ?? {};
    if (answer.status === 200 && Array.isArray(choices) && choices.length > 0)
      return { seconds: (clock.now() - start) / 1000 };
    // These say that our request was not allowed or did not suit the model, and nothing of the model's health.
    const wasRefused = answer.status >= 400 && answer.status < 500;
    return wasRefused
      ? { unsent: `the request was refused (${answerInWords(answer)})` }
      : { failure: answerInWords(answer) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

function judgeAnswer({ kubectl }: Scene, path: Path, result: Attempt): Outcome {
  if ("unsent" in result) return unchecked(nameOf(path), result.unsent);
  if ("seconds" in result) return PASSED;
  const { pod, prefill } = path;
  return raised({
    severity: "critical",
    summary: `A request for ${pod.model} through ${nameOf(path)} fails`,
    evidence: [`POST /v1/completions on port ${portOf(pod)}: ${result.failure}`],
    cause: prefill
      ? "The sidecar cannot reach prefill, the KV transfer fails, or one of the two engines does."
      : "The engine lists its model, but cannot make tokens.",
    fix: kubectl.on("logs", pod, "--all-containers", "--tail=100"),
    subjects: [pod.id, ...(prefill ? [prefill.id] : [])],
    key: prefill?.id,
  });
}

function judgeTime({ kubectl }: Scene, path: Path, result: Attempt, earlier: readonly number[]): Outcome {
  if (!("seconds" in result)) return unchecked(nameOf(path), "no request was answered");
  if (earlier.length < LEAST_ROUNDS)
    return unchecked(nameOf(path), `it needs ${LEAST_ROUNDS} earlier rounds of --watch`);
  const usual = median([...earlier]);
  if (usual === 0 || result.seconds < SLOW_RATIO * usual) return PASSED;
  return raised({
    severity: "warning",
    summary: `A request through ${nameOf(path)} takes ${(result.seconds / usual).toFixed(1)} times as long as before`,
    evidence: [
      `it took ${formatSeconds(result.seconds)}, and the median of ${earlier.length} earlier ones is ${formatSeconds(usual)}`,
    ],
    cause:
      "The request had to wait, or a device or the network has slowed down. The time includes the API server's proxy.",
    fix: kubectl.logs(path.pod),
    subjects: [path.pod.id],
    key: path.prefill?.id,
  });
}

/** What stands for these checks when they were not asked for. */
export function requestsNotSent(): Judgement {
  const gaps = [{ why: "requests are sent only with --send-requests", subjects: [], failed: false }];
  return merged([summarise(REQUEST_FAILED, [], gaps), summarise(REQUEST_SLOW, [], gaps)]);
}

/** Sends one round of requests for each call, and remembers how long those of earlier rounds took. */
export function createRequester(feed: ClusterFeed, clock: Clock): (picture: Picture) => Promise<Judgement> {
  let times = new Map<string, number[]>();
  return async (picture) => {
    const scene = sceneOf(picture);
    const paths = pathsOf(scene);
    const results = new Map<Path, Attempt>();
    const queue = paths.slice(0, MOST_REQUESTS).values();
    async function work(): Promise<void> {
      for (const path of queue) results.set(path, await attempt(feed, path, clock));
    }
    await Promise.all(Array.from({ length: AT_ONCE }, work));

    const answers: Outcome[] = [];
    const speeds: Outcome[] = [];
    const kept = new Map<string, number[]>();
    for (const path of paths) {
      const result = results.get(path) ?? {
        unsent: `a round sends at most ${MOST_REQUESTS} requests, so choose a namespace with -n`,
      };
      const earlier = times.get(nameOf(path)) ?? [];
      answers.push(judgeAnswer(scene, path, result));
      speeds.push(judgeTime(scene, path, result, earlier));
      kept.set(nameOf(path), "seconds" in result ? [...earlier, result.seconds].slice(-KEPT_ROUNDS) : earlier);
    }
    times = kept;
    const answered = summarise(REQUEST_FAILED, answers, []);
    // These requests were asked for, so one that could not be sent is a failure to look.
    for (const gap of answered.checks.flatMap(({ gaps }) => gaps)) gap.failed = true;
    return merged([answered, summarise(REQUEST_SLOW, speeds, [])]);
  };
}
