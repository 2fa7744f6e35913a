// Whether a listener may be contacted. A bare connection can end a training job, so the answer is no unless a rule
// gives a reason, and some listeners are spared whatever the reason.
import type { Pod } from "../../../model/pod.ts";
import { NIM_PATH } from "../engines/tables/nim.ts";
import { AGENT_PORT, isConventional, SIDE_CHANNELS } from "./ports.ts";
import type { Listening, Scan } from "./scanner.ts";

export interface Policy {
  /** Try listeners for which there is no reason, too. */
  all: boolean;
  /** The user named these. */
  ports: readonly number[];
}

export interface Contact {
  path: string;
  /** Tried in turn when `path` is not found. */
  otherPaths?: readonly string[];
  /** It takes TLS, with a certificate that it has made for itself. */
  tls?: boolean;
  /** Metrics belong here, so a failure is a fault and not the end of the matter. */
  expected: boolean;
}

export interface ContactVerdict {
  reason: string;
  contact?: Contact;
  /** It is spared, as opposed to there being no reason to try it. */
  spared?: boolean;
}

export interface Circumstances {
  policy: Policy;
  scan: Scan;
  pod?: Pod;
  /** The PIDs that hold an accelerator. */
  holders: ReadonlySet<number>;
}

export const UNSEEN = "its process cannot be seen";

function reasonFor({ port, owner, isEphemeral }: Listening, { policy, pod }: Circumstances): ContactVerdict {
  if (owner?.enginePort) {
    const { table, rule } = owner.enginePort;
    const contact = { path: rule.path ?? "/metrics", otherPaths: rule.olderPaths, expected: !rule.isOptional };
    return { reason: `the metrics port of ${table.title}`, contact };
  }
  if (owner?.sidecarPort) {
    return { reason: "llm-d's sidecar", contact: { path: "/metrics", tls: owner.sidecarPort.tls, expected: true } };
  }
  const declared = pod?.metricsPorts?.find((one) => one.port === port);
  if (declared) {
    return {
      reason: "its pod declares it for metrics",
      contact: { path: declared.path ?? "/metrics", expected: true },
    };
  }
  const contact = { path: "/metrics", otherPaths: owner?.isInNim ? [NIM_PATH] : undefined, expected: false };
  if (policy.ports.includes(port)) {
    return { reason: "named by --discover-ports", contact: { ...contact, expected: true } };
  }
  if (isConventional(port)) return { reason: "a conventional metrics port", contact };
  if (policy.all) return { reason: "--discover all", contact };
  // Collective libraries listen on these, so nothing here may invite the user to name one.
  if (isEphemeral) return { reason: "an ephemeral port, and nothing marks it as a metrics port" };
  return { reason: "nothing marks it as a metrics port; --discover-ports would" };
}

/** What can be said without reading anything more. */
function evidentHazard(listener: Listening, { scan, pod }: Circumstances): string | undefined {
  const { port, owner, network } = listener;
  if (owner && owner.pid === scan.ownPid) return "this agent";
  if (owner ? owner.isAgent : port === AGENT_PORT) return "another accelens";
  if (owner?.name === "systemd") return "systemd holds it, and a connection would start its service";
  const channel = SIDE_CHANNELS.get(port) ?? SIDE_CHANNELS.get(owner?.forwardsTo?.port ?? 0);
  if (channel) return `the port of ${channel}`;
  if (owner?.engine && !owner.enginePort) return `a port of ${owner.engine.title} that is not for HTTP or metrics`;
  // In a container's own namespace, the one engine that was started to serve this port is its process.
  const isContained = network.container !== undefined || (pod !== undefined && !network.own);
  return owner?.holder || (owner && isContained) || isConventional(port) ? undefined : UNSEEN;
}

async function hiddenHazard(listener: Listening, { scan, holders }: Circumstances): Promise<string | undefined> {
  const { port, owner, network } = listener;
  const { table, inspector } = scan;
  const relatives = (): number[] => (owner ? table.relatives(owner.pid) : network.pids.toReversed());
  listener.isReserved ??= await inspector.reserves(relatives(), port);
  if (listener.isReserved) return "a flag or variable makes it a rendezvous or side-channel port";
  // An engine's HTTP port is where its user put it, even inside the ephemeral range.
  if (!listener.isEphemeral || owner?.chosePort) return undefined;
  if (!owner) return UNSEEN;
  // A worker's collective library can draw the number of a guessed port, or of one that its parent has yet to bind.
  const job = owner.enginePort ? [owner.pid] : relatives();
  if (job.some((pid) => holders.has(pid))) listener.isInJob = true;
  listener.isInJob ??= await inspector.isInJob(owner.pid, job);
  return listener.isInJob ? "an ephemeral port of a job that uses an accelerator or a collective library" : undefined;
}

export async function judge(listener: Listening, circumstances: Circumstances): Promise<ContactVerdict> {
  const { port, owner } = listener;
  const verdict = reasonFor(listener, circumstances);
  if (owner?.enginePort?.tls) return { reason: "it serves TLS; name it with --endpoint https://…", spared: true };
  if (circumstances.policy.ports.includes(port)) return verdict;
  const hazard =
    evidentHazard(listener, circumstances) ?? (verdict.contact && (await hiddenHazard(listener, circumstances)));
  return hazard ? { reason: hazard, spared: true } : verdict;
}
