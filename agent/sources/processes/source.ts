import type { Clock } from "../../../common/clock.ts";
import { counted } from "../../../common/text/format.ts";
import { holdsDevice, ownPid, type View } from "../../access/procfs/namespace.ts";
import type { ProcessIdentity } from "../../model/process.ts";
import type { Facts, Source, SourceResult } from "../../model/source.ts";
import { type Entry, processTable } from "./table.ts";

const RECHECK_VIEW_MS = 60_000;
const HOST_PID_FIX =
  "Run the agent in the host's PID namespace (hostPID: true, or docker run --pid=host), with the host's /proc as --proc-root.";

interface Claims {
  /** For each PID, the time of the oldest reading that names it. */
  at: Map<number, number>;
  /** PIDs that a driver gave. Those of listeners come from the proc root itself, and need no proof. */
  onDevices: Set<number>;
  engines: Set<number>;
}

function claimsOf(known: Facts): Claims {
  const claims: Claims = { at: new Map(), onDevices: new Set(), engines: new Set() };
  const claim = (pid: number, at: number): unknown => claims.at.set(pid, Math.min(at, claims.at.get(pid) ?? at));
  for (const { at, device } of known.devices) {
    for (const { pid } of device.processes ?? []) {
      claim(pid, at);
      claims.onDevices.add(pid);
    }
  }
  for (const { endpoint, engines } of known.endpoints) {
    // An engine that has stopped answering may still work, and its energy is still counted.
    const answeredAt = endpoint.up ? endpoint.at : endpoint.lastUpAt;
    if (endpoint.pid === undefined || answeredAt === undefined) continue;
    claim(endpoint.pid, answeredAt);
    if (engines.length > 0 || (!endpoint.up && endpoint.engine)) claims.engines.add(endpoint.pid);
  }
  return claims;
}

function descendsFrom({ pid, ancestors }: ProcessIdentity, test: (pid: number) => boolean): boolean {
  return test(pid) || ancestors.some(test);
}

/** The driver's PIDs that may mean another process here. */
function doubtful(
  root: string,
  deviceFile: RegExp,
  view: View,
  claims: Claims,
  entries: ReadonlyMap<number, Entry>,
  isCommand: (pid: number) => boolean,
): Set<number> {
  const refused = new Set<number>();
  if (view === "host") return refused;
  const agent = ownPid(root);
  const unproven: number[] = [];
  for (const pid of claims.onDevices) {
    const entry = entries.get(pid);
    if (entry?.identity && descendsFrom(entry.identity, isCommand)) continue;
    // Our own driver process has the device files open, but is no user of a device.
    if (!entry?.identity || descendsFrom(entry.identity, (other) => other === agent)) {
      refused.add(pid);
      continue;
    }
    entry.holdsDevice ??= holdsDevice(root, pid, deviceFile);
    if (entry.holdsDevice) continue;
    if (view === "strict" || pid === 1) refused.add(pid);
    else if (!descendsFrom(entry.identity, (other) => claims.engines.has(other))) unproven.push(pid);
  }
  // A driver numbers all processes alike. If half of them are not ours, the rest match by chance.
  if (2 * refused.size >= claims.onDevices.size) for (const pid of unproven) refused.add(pid);
  return refused;
}

function stateOf(root: string, view: View, named: number, refused: boolean, missing: boolean): SourceResult {
  const detail = `${counted(named, "PID")} identified in ${root}`;
  if (view === "host") {
    const note = {
      detail: `Some of the driver's PIDs are not in ${root}, so their use stays unattributed.`,
      fix: "If this lasts, check that --proc-root is the host's /proc, mounted without hidepid.",
    };
    return { state: "ok", detail, notes: missing ? [note] : undefined };
  }
  const outside = `The agent, or ${root}, is outside the host's PID namespace`;
  const hidden = `${outside}, so the processes of other containers may be missing or unnamed.`;
  if (view === "unproven" && !refused) return { state: "ok", detail, notes: [{ detail: hidden, fix: HOST_PID_FIX }] };
  const unmatched = `${outside}, so the driver's PIDs cannot be matched and their use stays unattributed.`;
  return { state: "degraded", detail: refused ? unmatched : hidden, fix: HOST_PID_FIX };
}

export function processesSource(
  root: string,
  deviceFile: RegExp,
  clock: Clock,
  findView: () => View | undefined,
  isCommand: (pid: number) => boolean = () => false,
): Source {
  const lookUp = processTable(root);
  let view: View | undefined;
  let viewAt = Number.NEGATIVE_INFINITY;

  return {
    name: "processes",
    phase: "processes",
    sample(known) {
      const now = clock.now();
      // A mount or a device file can arrive after the agent has started.
      if (!view || now - viewAt >= RECHECK_VIEW_MS) {
        view = findView();
        viewAt = now;
      }
      if (!view) {
        return { state: "absent", detail: `${root} does not exist.`, fix: "Set --proc-root to the host's /proc." };
      }
      const claims = claimsOf(known);
      const entries = lookUp(claims.at.keys(), now);
      const refused = doubtful(root, deviceFile, view, claims, entries, isCommand);
      const processes: ProcessIdentity[] = [];
      let missing = false;
      for (const [pid, { identity, reusedAt }] of entries) {
        if (!identity) missing ||= claims.onDevices.has(pid);
        // A reading from before a PID was reused speaks of the process that had it then.
        else if (!refused.has(pid) && (claims.at.get(pid) ?? 0) > (reusedAt ?? -1)) processes.push(identity);
      }
      return { ...stateOf(root, view, processes.length, refused.size > 0, missing), facts: { processes } };
    },
  };
}
