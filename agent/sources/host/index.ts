import { interval, procRoot, sysRoot } from "../../model/settings.ts";
import type { SourceGroup } from "../../model/source.ts";

const ROUNDS_PER_READING = 3;
const LONGEST_PERIOD_MS = 3000;

/**
 * The kernel counts the host's CPU time and traffic itself, so a longer period loses nothing: each share and rate is
 * the mean over the whole of it. Reading them every round would be a tenth of the main process's work.
 */
function periodFor(roundMs: number): number {
  return roundMs * Math.max(1, Math.min(ROUNDS_PER_READING, Math.floor(LONGEST_PERIOD_MS / roundMs)));
}

export const host: SourceGroup = {
  settings: [],
  async create({ setting, clock }) {
    const [{ hostSource }, { Inventory }] = await Promise.all([import("./source.ts"), import("./inventory.ts")]);
    const source = hostSource({ proc: setting(procRoot), sys: setting(sysRoot) }, new Inventory(clock), clock);
    return [{ ...source, interval: periodFor(setting(interval)) }];
  },
};

/** Without the inventory, whose process would take CPU time from a job that is being measured. */
export const hostLoad: SourceGroup = {
  settings: [],
  async create({ setting, clock }) {
    const { hostSource } = await import("./source.ts");
    const noInventory = { current: () => ({ warming: false }), close: async () => {} };
    const source = hostSource({ proc: setting(procRoot), sys: setting(sysRoot) }, noInventory, clock);
    return [{ ...source, interval: periodFor(setting(interval)) }];
  },
};
