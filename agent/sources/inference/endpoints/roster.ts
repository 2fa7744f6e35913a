import type { Listener } from "../../../model/endpoint.ts";
import { hostPort, normalAddress } from "../discovery/sockets.ts";
import type { Entry, Survey } from "../discovery/survey.ts";
import { MAX_ENDPOINTS } from "./settings.ts";
import type { Target } from "./target.ts";
import { hostOf, labelOf, portOf } from "./urls.ts";
import type { Watcher } from "./watcher.ts";

function targetOf({ listener, contact, route }: Entry): Target | undefined {
  if (!contact || !route) return undefined;
  const urlAt = (host: string): URL => {
    const url = new URL(`${contact.tls ? "https" : "http"}://${hostPort(host, listener.port)}`);
    // The path comes from a pod's annotation, and must not be able to name another host.
    const [path = "", ...query] = contact.path.split("?");
    url.pathname = path;
    url.search = query.join("?");
    return url;
  };
  const [first, ...rest] = route.hosts;
  const { expected, otherPaths } = contact;
  const target: Target = {
    origin: "discovered",
    urls: [urlAt(first), ...rest.map(urlAt)],
    otherPaths,
    expected,
    reach: route.reach,
  };
  // No authority vouches for a sidecar's own certificate. The address is of this node, and we send it no secret.
  return contact.tls ? { ...target, tls: { rejectUnauthorized: false }, reach: "agent" } : target;
}

/** Which endpoints are watched: those that the user named, then those that discovery found, and none twice. */
export class Roster {
  /** Without repeats and without dismissed listeners. */
  watchers: Watcher[] = [];
  listeners: Listener[] = [];
  /** The labels of named endpoints that turned out to be another named one. */
  repeats: string[] = [];
  /** Whether `MAX_ENDPOINTS` kept a listener waiting. */
  isFull = false;
  readonly #configured: readonly Watcher[];
  readonly #watch: (target: Target) => Watcher;
  #discovered = new Map<string, Watcher>();

  constructor(configured: readonly Target[], watch: (target: Target) => Watcher) {
    this.#configured = configured.map(watch);
    this.#watch = watch;
  }

  /** Returns the watchers of the servers that no longer listen. */
  update(survey: Survey): Watcher[] {
    const named = this.#placeConfigured(survey);
    const labels = new Set(this.watchers.map(({ url }) => labelOf(url)));
    const discovered = new Map<string, Watcher>();
    // A server that is being read keeps its place when there is no room for all.
    const keyOf = ({ listener, contact }: Entry): string =>
      `${listener.key} ${contact?.path} ${contact?.expected} ${contact?.otherPaths}`;
    const isKept = (entry: Entry): boolean => this.#discovered.has(keyOf(entry));
    let room = MAX_ENDPOINTS - this.watchers.length;
    room -= survey.entries.filter((entry) => isKept(entry) && !this.#discovered.get(keyOf(entry))?.dismissed).length;
    this.isFull = false;

    const outcomeOf = (entry: Entry): Pick<Listener, "tried" | "reason"> => {
      const { reason } = entry;
      if (named.has(entry)) return { tried: true, reason: "named by --endpoint" };
      let watcher = this.#discovered.get(keyOf(entry));
      const target = watcher?.target ?? targetOf(entry);
      if (!target) return { tried: false, reason };
      const label = labelOf(watcher?.url ?? target.urls[0]);
      if (labels.has(label)) return { tried: false, reason: `${reason}, but ${label} is read already` };
      if (!watcher && room <= 0) {
        this.isFull = true;
        return { tried: false, reason: `${reason}, but ${MAX_ENDPOINTS} endpoints are read already` };
      }
      if (!watcher) room--;
      watcher ??= this.#watch(target);
      watcher.entry = entry;
      discovered.set(keyOf(entry), watcher);
      if (watcher.dismissed) return { tried: true, reason: `${reason}; left alone, as ${watcher.dismissed}` };
      labels.add(label);
      this.watchers.push(watcher);
      return { tried: true, reason };
    };

    this.listeners = survey.entries
      .toSorted(
        (a, b) =>
          Number(b.contact?.expected ?? false) - Number(a.contact?.expected ?? false) ||
          a.listener.port - b.listener.port,
      )
      .map((entry) => {
        const { address, port, owner } = entry.listener;
        return { address, port, pid: owner?.pid, process: owner?.name, ...outcomeOf(entry) };
      });
    for (const watcher of this.watchers) watcher.isNearSleeper = survey.hasSleeper;

    const dropped = [...this.#discovered].filter(([key]) => !discovered.has(key)).map(([, watcher]) => watcher);
    for (const watcher of dropped) watcher.close();
    this.#discovered = discovered;
    const listening = new Set(survey.entries.map(({ listener }) => listener.key));
    return dropped.filter(({ server }) => server && !listening.has(server.listener.key));
  }

  /** Ties each named endpoint to its local listener, and returns those listeners. */
  #placeConfigured(survey: Survey): Set<Entry> {
    const named = new Set<Entry>();
    const seen = new Set<string>();
    this.watchers = [];
    this.repeats = [];
    for (const watcher of this.#configured) {
      const { url, peer, target } = watcher;
      const host = normalAddress(peer ?? hostOf(url));
      const port = portOf(url);
      const direct =
        host === "localhost" ? (survey.at("127.0.0.1", port) ?? survey.at("::1", port)) : survey.at(host, port);
      let entry = direct;
      for (let hop = 0; entry && hop < 4; hop++) {
        named.add(entry);
        watcher.entry = entry;
        entry = entry.sameAs;
      }
      if (!direct) watcher.entry = undefined;
      const identity = `${watcher.entry?.listener.key ?? url.origin} ${url.pathname}${url.search}`;
      if (seen.has(identity)) this.repeats.push(target.label ?? "");
      else this.watchers.push(watcher);
      seen.add(identity);
    }
    return named;
  }

  close(): void {
    for (const watcher of [...this.#configured, ...this.#discovered.values()]) watcher.close();
  }
}
