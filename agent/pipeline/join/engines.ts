import type { Device } from "../../model/device.ts";
import type { EndpointSample } from "../../model/endpoint.ts";
import type { EngineReading } from "../../model/engine.ts";
import type { Engine } from "../../model/workload.ts";
import { per, plus, times } from "./arithmetic.ts";
import type { Card } from "./cards.ts";
import type { Directory, WorkloadName } from "./naming.ts";
import { type Meter, type RateTracker, rateTracker } from "./rates.ts";
import { createRetention } from "./retention.ts";
import { computes, devicesUnseenOf, roleOf, type Server, serversOf, tie } from "./servers.ts";
import { type Part, split, together } from "./split.ts";

const MAX_GONE_ENGINES = 256;

interface Account extends Meter {
  tracker: RateTracker;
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

function keyOf({ engine, model = "", rank = "" }: EngineReading): string {
  return `${engine}/${rank}/${model}`;
}

/** The rows of a server that its use is divided among: not a cache manager, nor the same row on a second port. */
function bearersOf(engines: readonly Engine[]): readonly Engine[] {
  const computing = engines.filter(computes);
  if (computing.length <= 1) return computing;
  const generating = computing.filter((engine) => engine.counters.generatedTokens !== undefined);
  const unique = new Map<string, Engine>();
  for (const engine of generating.length > 0 ? generating : computing) {
    const other = unique.get(keyOf(engine));
    if (!other || engine.endpoint < other.endpoint) unique.set(keyOf(engine), engine);
  }
  return [...unique.values()];
}

/** The power of only some of its devices would make an engine's tokens look cheap. */
function wholeOf(parts: readonly Part[]): Part {
  const whole = parts.reduce(together);
  const complete = parts.every((part) => part.powerWatts !== undefined || part.energyJoules !== undefined);
  return complete ? whole : { ...whole, powerWatts: undefined, energyJoules: undefined };
}

/** Ranks do not say which devices are theirs, so they share by the tokens that they generate. */
function charge(bearers: readonly Engine[], use: Part, accountOf: (id: string) => Account): void {
  const tokens = bearers.reduce((sum, engine) => sum + (engine.rates.generatedTokensPerSecond ?? 0), 0);
  const oneModel = bearers.every((engine) => engine.model === bearers[0]?.model);
  for (const engine of bearers) {
    const fraction = per(engine.rates.generatedTokensPerSecond ?? 0, tokens) ?? 1 / bearers.length;
    const account = accountOf(engine.id);
    engine.memoryBytes = oneModel ? per(use.memoryBytes, bearers.length) : engine.modelDeviceBytes;
    engine.powerWatts = times(use.powerWatts, fraction);
    account.activeSeconds = plus(account.activeSeconds, times(use.activeSeconds, fraction));
    engine.activeSeconds = account.activeSeconds;
    account.energyJoules = plus(account.energyJoules, times(use.energyJoules, fraction));
    engine.energyJoules = account.energyJoules;
    // Until the ranks' rates are known, an even share would skew their joules per token.
    if (bearers.length === 1 || engine.rates.generatedTokensPerSecond !== undefined) account.watts = engine.powerWatts;
  }
}

function meter(account: Account, seconds: number): void {
  if (account.watts === undefined) return;
  account.wattSeconds += account.watts * seconds;
  account.seconds += seconds;
  account.watts = undefined;
}

/** Ties each round's engines to their devices, and keeps their totals and rates. */
export function engineAccounts(): (round: EngineRound) => Engine[] {
  const retained = createRetention<Account>(
    () => ({ tracker: rateTracker(), wattSeconds: 0, seconds: 0 }),
    MAX_GONE_ENGINES,
  );

  return ({ samples, devices, cards, directory, workloads, at, seconds }) => {
    const accountOf = (id: string): Account => retained.use(id, at);
    const servers = serversOf(samples, directory);
    const owners = tie(servers, devices, directory);
    const parts = owners.size > 0 ? split(cards, ({ pid }) => owners.get(pid)) : undefined;

    const enginesOf = (server: Server): Engine[] => {
      const { process, workload } = server;
      // The kubelet can name a pod that its workers are in, where nothing names the listener's.
      const { namespace, pod } = server.pod ? server : (workloads.get(workload ?? "") ?? server);
      const podRole = namespace && pod ? directory.pods.named(namespace, pod)?.role : undefined;
      const engines = server.rows.map(({ endpoint, reading }): Engine => {
        const id = `${endpoint.endpoint}/${keyOf(reading)}`;
        const account = accountOf(id);
        meter(account, seconds);
        const run = process && `${process.pid}/${process.startTime}`;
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
          activeSeconds: account.activeSeconds,
          energyJoules: account.energyJoules,
          rates: account.tracker.update(reading, endpoint.at, run, account),
        };
      });
      const own = parts?.get(server);
      if (own) charge(bearersOf(engines), wholeOf(own), accountOf);
      return engines;
    };

    const engines = servers.flatMap(enginesOf);
    retained.sweep(at);
    return engines;
  };
}
