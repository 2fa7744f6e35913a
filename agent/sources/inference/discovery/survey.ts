import { TimeSlice } from "../../../../common/time-slice.ts";
import type { Pod } from "../../../model/pod.ts";
import type { Facts } from "../../../model/source.ts";
import { NIM_PATH } from "../engines/tables/nim.ts";
import { type Route, Router } from "./routes.ts";
import { type ContactVerdict, judge, type Policy } from "./rules.ts";
import type { Listening, Scan } from "./scanner.ts";
import { hostPort, isLoopback, socketAt } from "./sockets.ts";

/** A listener, and what is to be done with it. It is contacted only when it has both `contact` and `route`. */
export interface Entry extends ContactVerdict {
  listener: Listening;
  pod?: Pod;
  route?: Route;
  /** The listener through which the same server is read. */
  sameAs?: Entry;
  /** The engine's own listener, when that cannot be contacted and this one may be its proxy. */
  behind?: Entry;
}

/** The outcome of one pass. */
export class Survey {
  readonly entries: readonly Entry[];
  /** Some server of this node sleeps when it is idle, so any proxy here could lead to one. */
  readonly hasSleeper: boolean;
  readonly #byPort = new Map<number, Entry[]>();

  constructor(entries: readonly Entry[]) {
    this.entries = entries;
    this.hasSleeper = entries.some(({ listener }) => listener.owner?.sleepSeconds !== undefined);
    for (const entry of entries) {
      const { port } = entry.listener;
      this.#byPort.set(port, [...this.onPort(port), entry]);
    }
  }

  onPort(port: number): readonly Entry[] {
    return this.#byPort.get(port) ?? [];
  }

  /** The listener of this node that takes the agent's connections to this address. */
  at(address: string, port: number): Entry | undefined {
    const near = this.onPort(port).filter(({ listener: { network }, pod }) =>
      isLoopback(address) || address === "0.0.0.0"
        ? network.own
        : network.addresses.includes(address) || (!network.own && pod?.addresses?.includes(address)),
    );
    const inOwn = near.filter(({ listener }) => listener.network.own);
    const listeners = (inOwn.length > 0 ? inOwn : near).map(({ listener }) => listener);
    if (new Set(listeners.map(({ network }) => network)).size > 1) return undefined;
    const socket = socketAt(listeners, address, port);
    return near.find(({ listener }) => listener === socket);
  }
}

function defer(entry: Entry, to: Entry, reason: string): void {
  Object.assign(entry, { reason, contact: undefined, sameAs: to });
}

/** One server can have several sockets: one for each IP version, or one for each worker with `SO_REUSEPORT`. */
function joinSockets(survey: Survey): void {
  for (const entry of survey.entries) {
    const { address, port, network, owner } = entry.listener;
    const first = survey.onPort(port).find(({ listener: other }) => {
      const isOtherVersion = other.address.includes(":") !== address.includes(":");
      return (
        other.network === network &&
        (other.address === address || (isOtherVersion && owner && other.owner?.pid === owner.pid))
      );
    });
    if (!first || first === entry) continue;
    // Either of two sockets on one address may get the connection.
    if (entry.spared && first.listener.address === address) {
      Object.assign(first, { reason: entry.reason, contact: undefined });
    } else if (first.route || !entry.route) {
      defer(entry, first, `the same server as ${hostPort(first.listener.address, port)}`);
    }
  }
}

/** The engine behind llm-d's sidecar is read on its own port. Only where that is impossible is the sidecar asked. */
function followSidecars(survey: Survey): void {
  for (const entry of survey.entries) {
    const { owner, network } = entry.listener;
    if (!owner?.sidecarPort || entry.sameAs) continue;
    const { enginePort } = owner.sidecarPort;
    const reason = `llm-d's sidecar, which forwards to port ${enginePort}`;
    const found = survey.onPort(enginePort).find(({ listener }) => listener.network === network);
    const engine = found?.sameAs ?? found;
    if (!engine) Object.assign(entry, { reason: `${reason}, where nothing listens`, contact: undefined });
    else if (engine.contact && engine.route) defer(entry, engine, reason);
    else entry.behind = engine;
  }
}

/** An engine on its container's loopback, as in NIM 2, shows only through a proxy beside it. */
function noteHiddenEngines(survey: Survey): void {
  const hidden = survey.entries.filter(
    ({ listener, route }) =>
      listener.owner?.enginePort && !route && !listener.network.own && isLoopback(listener.address),
  );
  for (const entry of hidden.length > 0 ? survey.entries : []) {
    const { owner, network } = entry.listener;
    const [engine, another] = hidden.filter(({ listener }) => listener.network === network);
    if (!engine || another || !entry.contact || entry.behind || owner?.enginePort) continue;
    entry.behind = engine;
    entry.contact = { ...entry.contact, otherPaths: [NIM_PATH] };
  }
}

type Assess = (listener: Listening, policy: Policy | undefined) => Promise<Entry>;

/** A published container port is the container's listener under another address, which is judged and read instead. */
async function followProxies(survey: Survey, { networks }: Scan, assess: Assess): Promise<void> {
  for (const entry of survey.entries) {
    const target = entry.listener.owner?.forwardsTo;
    if (!target || entry.sameAs) continue;
    const reason = `it forwards to ${hostPort(target.address, target.port)}`;
    const found = survey.at(target.address, target.port);
    const behind = found?.sameAs ?? found;
    if (!behind) {
      const isVisible = networks.some(({ addresses }) => addresses.includes(target.address));
      if (isVisible) Object.assign(entry, { reason: `${reason}, where nothing listens yet`, contact: undefined });
      continue;
    }
    if (entry.contact && !behind.contact && !behind.spared) {
      const anew = await assess(behind.listener, { all: true, ports: [] });
      const published = `published on ${entry.listener.port}: ${entry.reason}`;
      Object.assign(behind, anew);
      if (anew.contact) Object.assign(behind, { contact: entry.contact, reason: published });
    }
    if (behind.spared || behind.contact || !entry.contact) defer(entry, behind, reason);
  }
}

/** Judges every listener of a scan. Without a policy nothing is to be contacted. */
export async function surveyOf(scan: Scan, policy: Policy | undefined, known: Facts): Promise<Survey> {
  const pods = new Map(known.pods.map((pod) => [pod.uid, pod]));
  const podsByAddress = new Map(known.pods.flatMap((pod) => (pod.addresses ?? []).map((address) => [address, pod])));
  const holders = new Set(known.devices.flatMap(({ device }) => (device.processes ?? []).map(({ pid }) => pid)));
  const router = new Router(scan);

  const assess: Assess = async (listener, policy) => {
    const { owner, network } = listener;
    const pod =
      pods.get(owner?.podUid ?? network.container?.podUid ?? "") ??
      (network.own ? undefined : network.addresses.map((address) => podsByAddress.get(address)).find(Boolean));
    const verdict = policy ? await judge(listener, { policy, scan, pod, holders }) : { reason: "discovery is off" };
    const route = verdict.contact && (await router.routeTo(listener, pod));
    if (typeof route === "string") return { listener, pod, reason: `${verdict.reason}, but ${route}` };
    return { ...verdict, listener, pod, route };
  };

  const timeSlice = new TimeSlice();
  const entries: Entry[] = [];
  for (const listener of scan.listeners) {
    entries.push(await assess(listener, policy));
    if (timeSlice.due()) await timeSlice.rest();
  }
  const survey = new Survey(entries);
  joinSockets(survey);
  followSidecars(survey);
  await followProxies(survey, scan, assess);
  noteHiddenEngines(survey);
  return survey;
}
