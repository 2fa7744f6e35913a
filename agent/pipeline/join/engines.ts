import type { Device } from "../../model/device.ts";
import type { EndpointSample } from "../../model/endpoint.ts";
import type { Engine } from "../../model/workload.ts";
import { per, plus, times } from "./arithmetic.ts";
import type { Card } from "./cards.ts";
import { poolJoulesPerToken, type Worker } from "./disaggregation.ts";
import { bearersOf, fractionsOf, keyOf, whyUndivided } from "./engine-shares.ts";
import type { Meter } from "./meter.ts";
import type { Directory, WorkloadName } from "./naming.ts";
import { type RateTracker, rateTracker, type Tracked } from "./rates.ts";
import { createRetention, GRACE_MS } from "./retention.ts";
import { devicesUnseenOf, roleOf, type Server, serversOf, tie } from "./servers.ts";
import { type Part, split, together } from "./split.ts";
import { standInKeeper } from "./unanswered.ts";

const MAX_GONE_ENGINES = 256;

interface Account {
  tracker: RateTracker;
  tracked: Tracked;
  meter: Meter;
  /** The last round in which its endpoint was up. */
  upAt?: number;
  /** The engine's power in the round before, which is what it drew since then. */
  watts?: number;
  activeSeconds?: number;
  energyJoules?: number;
}

export interface EngineRound {
  samples: readonly EndpointSample[];
  devices: readonly Device[];
  cards: readonly Card[];
  directory: Directory;
  workloads: ReadonlyMap<string, WorkloadName>;
  at: number;
  /** The time since the round before, or 0 when the agent was paused in between. */
  seconds: number;
}

function newAccount(): Account {
  return {
    tracker: rateTracker(),
    tracked: { rates: {}, effort: {} },
    meter: { wattSeconds: 0, seconds: 0, missedSeconds: 0 },
  };
}

/** The power of only some of its devices would make an engine's tokens look cheap. */
function wholeOf(parts: readonly Part[]): Part {
  const whole = parts.reduce(together);
  const complete = parts.every((part) => part.powerWatts !== undefined || part.energyJoules !== undefined);
  return complete ? whole : { ...whole, powerWatts: undefined, energyJoules: undefined };
}

/** The totals are left out while they cannot grow, since a flat energy beside rising tokens would make those look free. */
function charge(server: Server, bearers: readonly Engine[], use: Part, accountOf: (id: string) => Account): void {
  const undivided = whyUndivided(server, bearers);
  const isMeasured = use.powerWatts !== undefined || use.energyJoules !== undefined;
  const fractions = fractionsOf(bearers);
  for (const [index, engine] of bearers.entries()) {
    engine.memoryBytes = undivided ? engine.modelDeviceBytes : per(use.memoryBytes, bearers.length);
    engine.energyUnknown = undivided ?? (isMeasured ? undefined : "unmeasured");
    if (undivided) continue;
    const fraction = fractions[index];
    const account = accountOf(engine.id);
    account.activeSeconds = plus(account.activeSeconds, times(use.activeSeconds, fraction));
    engine.activeSeconds = account.activeSeconds;
    if (!isMeasured) continue;
    engine.powerWatts = times(use.powerWatts, fraction);
    account.energyJoules = plus(account.energyJoules, times(use.energyJoules, fraction));
    engine.energyJoules = account.energyJoules;
    // Until the ranks' rates are known, an even share would skew their joules per token.
    if (bearers.length === 1 || engine.rates.generatedTokensPerSecond !== undefined) account.watts = engine.powerWatts;
  }
}

function runMeter(account: Account, seconds: number): void {
  const { meter, watts } = account;
  account.watts = undefined;
  if (watts !== undefined) {
    meter.wattSeconds += watts * seconds;
    meter.seconds += seconds;
  } else if (meter.seconds > 0) meter.missedSeconds += seconds;
}

/** Ties each round's engines to their devices, and keeps their totals and rates. */
export function engineAccounts(): (round: EngineRound) => Engine[] {
  const retained = createRetention(newAccount, MAX_GONE_ENGINES);
  const keepStandIns = standInKeeper();

  return ({ samples, devices, cards, directory, workloads, at, seconds }) => {
    const accountOf = (id: string): Account => retained.use(id, at);
    const standIns = keepStandIns(samples, directory);
    const unanswered = new Set(standIns.map(({ endpoint }) => endpoint.endpoint));
    const servers = serversOf([...samples, ...standIns], directory);
    const owners = tie(servers, devices, directory);
    const parts = owners.size > 0 ? split(cards, ({ pid }) => owners.get(pid)) : undefined;
    const workers: Worker[] = [];

    const enginesOf = (server: Server): Engine[] => {
      const { process, workload } = server;
      // The kubelet can name a pod that its workers are in, where nothing names the listener's.
      const { namespace, pod } = server.pod ? server : (workloads.get(workload ?? "") ?? server);
      const podRole = namespace && pod ? directory.pods.named(namespace, pod)?.role : undefined;
      const engines = server.rows.map(({ endpoint, reading }): Engine => {
        const id = `${endpoint.endpoint}/${keyOf(reading)}`;
        const account = accountOf(id);
        runMeter(account, seconds);
        if (!unanswered.has(endpoint.endpoint)) {
          // A mean over a long outage is no current rate.
          if (at - (account.upAt ?? at) > GRACE_MS + 1000 * seconds) account.tracker = rateTracker();
          account.upAt = at;
          const run = process && `${process.pid}/${process.startTime}`;
          account.tracked = account.tracker.update(reading, endpoint.at, run, account.meter);
        }
        return {
          id,
          endpoint: endpoint.endpoint,
          ...reading,
          role: roleOf(reading, server, podRole),
          namespace,
          pod,
          workload,
          devices: [...server.devices],
          devicesUnseen: devicesUnseenOf(server, devices, directory),
          rates: account.tracked.rates,
        };
      });
      const bearers = bearersOf(engines);
      const own = parts?.get(server);
      if (own) charge(server, bearers, wholeOf(own), accountOf);
      for (const engine of bearers) {
        workers.push({ engine, effort: unanswered.has(engine.endpoint) ? {} : accountOf(engine.id).tracked.effort });
      }
      return engines;
    };

    const engines = servers.flatMap(enginesOf);
    poolJoulesPerToken(workers);
    retained.sweep(at);
    return engines.filter(({ endpoint }) => !unanswered.has(endpoint));
  };
}
