import type { Snapshot } from "./snapshot.ts";

interface FatalXid {
  meaning: string;
  /** It says that the GPU stopped answering, so the GPU's return is the end of it. */
  endsWithReturn?: boolean;
}

/** The XIDs that call for a reset or a reboot. Those of a faulty application, such as 13, 31 and 43, are not here. */
export const FATAL_XIDS: Readonly<Record<string, FatalXid>> = {
  48: { meaning: "double-bit ECC error" },
  62: { meaning: "internal micro-controller halted", endsWithReturn: true },
  64: { meaning: "a bad memory row or page could not be retired" },
  74: { meaning: "NVLink error" },
  79: { meaning: "fell off the bus", endsWithReturn: true },
  95: { meaning: "uncontained ECC error" },
  119: { meaning: "GSP firmware timed out", endsWithReturn: true },
  120: { meaning: "GSP firmware error", endsWithReturn: true },
  140: { meaning: "unrecovered ECC error" },
};

/** A reset leaves no trace that we could read, so an XID counts for this long. */
export const XID_SECONDS = 3600;

interface Sighting {
  count: number;
  at: number;
  deviceDown: boolean;
}

/** By device UUID, the fatal XIDs that are recent, or whose device has been down since. */
export function xidMemory(): (snapshot: Snapshot) => Map<string, string[]> {
  let sightings = new Map<string, Sighting>();

  return ({ devices, at, time }) => {
    const before = sightings;
    sightings = new Map();
    const current = new Map<string, string[]>();
    for (const { uuid, up, counters, xidLastSeen } of devices) {
      for (const xid in counters.xidErrors) {
        const count = counters.xidErrors[xid];
        const fatal = FATAL_XIDS[xid];
        if (!count || !fatal) continue;
        const old = before.get(`${uuid}/${xid}`);
        // The wall clock can jump, so it dates only what happened before the first round.
        const age = old ? 0 : Math.max(0, time - (xidLastSeen?.[xid] ?? time));
        const sighting = old?.count === count ? old : { count, at: at - age, deviceDown: false };
        sightings.set(`${uuid}/${xid}`, sighting);
        if (up && sighting.deviceDown && fatal.endsWithReturn) sighting.at = Number.NEGATIVE_INFINITY;
        const recent = at - sighting.at < XID_SECONDS * 1000;
        sighting.deviceDown = !up && (recent || sighting.deviceDown);
        if (recent || sighting.deviceDown) current.set(uuid, [...(current.get(uuid) ?? []), xid]);
      }
    }
    return current;
  };
}
