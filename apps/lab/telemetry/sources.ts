import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { startSampling } from "../../../agent/sampling.ts";
import { demoDevices } from "../../../agent/sources/demo/index.ts";
import { endpoint } from "../../../agent/sources/inference/endpoints/settings.ts";
import { messageOf } from "../../../common/errors.ts";
import { silentLog } from "../../../common/log.ts";
import type { Setting, Settings } from "../../../common/settings/setting.ts";
import { openRemotes, type Remote } from "../../../toolkit/clients/agent/index.ts";
import type { Address } from "../client/target.ts";
import { noTelemetry } from "../settings/probe.ts";
import type { Feed } from "./feed.ts";

/** No divisor of an agent's interval, so that some polls come just after a sample and show its clock's offset. */
const POLL_MS = 370;
const FIRST_SAMPLE_MS = 5000;

export interface TelemetrySources {
  feeds: Feed[];
  /** Agents that could not be read, now or later. */
  notes: string[];
  stop(): Promise<void>;
}

/** This machine, with the targets' own `/metrics` among its endpoints. */
async function localFeed(
  setting: Settings,
  addresses: readonly Address[],
): Promise<Feed & Pick<TelemetrySources, "stop">> {
  const named = setting(endpoint);
  const hosts = new Set(named.map((url) => url.host));
  const own = addresses.flatMap(({ url }) =>
    hosts.size < hosts.add(url.host).size ? [new URL("/metrics", url.origin)] : [],
  );
  const overrides = new Map<Setting<unknown>, unknown>([
    [endpoint, [...named, ...own]],
    [demoDevices, undefined],
  ]);
  const withTargets: Settings = <T>(one: Setting<T>) => (overrides.has(one) ? (overrides.get(one) as T) : setting(one));
  const agent = await startSampling(withTargets, silentLog);
  await agent.next(FIRST_SAMPLE_MS);
  return {
    name: "local",
    subscribe(listener) {
      listener(agent.snapshot());
      agent.subscribe(listener);
    },
    stop: () => agent.stop(),
  };
}

async function remoteFeed(remote: Remote, notes: string[]): Promise<Feed & Pick<TelemetrySources, "stop">> {
  let timer: NodeJS.Timeout | undefined;
  let [stopped, failed] = [false, false];
  const read = (): Promise<Snapshot | undefined> =>
    remote.snapshot().catch((error) => {
      if (!failed && !stopped)
        notes.push(`The agent ${remote.name} could not be read, so telemetry is missing: ${messageOf(error)}.`);
      failed = true;
      return undefined;
    });
  const first = await read();
  return {
    name: remote.name,
    host: new URL(`http://${remote.name}`).hostname,
    subscribe(listener) {
      const deliver = (snapshot: Snapshot | undefined): void => {
        if (stopped) return;
        if (snapshot) listener(snapshot);
        timer = setTimeout(() => read().then(deliver), POLL_MS);
      };
      deliver(first);
    },
    async stop() {
      stopped = true;
      clearTimeout(timer);
      remote.close();
    },
  };
}

export async function openSources(setting: Settings, addresses: readonly Address[]): Promise<TelemetrySources> {
  const notes: string[] = [];
  const remotes = setting(noTelemetry) ? undefined : await openRemotes(setting);
  const feeds = remotes
    ? await Promise.all([localFeed(setting, addresses), ...remotes.map((remote) => remoteFeed(remote, notes))])
    : [];
  return { feeds, notes, stop: async () => void (await Promise.all(feeds.map((feed) => feed.stop()))) };
}
