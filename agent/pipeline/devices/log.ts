import type { Log } from "../../../common/log.ts";
import type { Device } from "../../model/device.ts";

/** Logs each device when it goes down and when it returns. A source's state does not tell one such fault from two. */
export function deviceLogger(log: Log): (devices: readonly Device[]) => void {
  const down = new Set<string>();
  return (devices) => {
    for (const { uuid, device, up, downReason } of devices) {
      if (up && down.delete(uuid)) log.info({ device, uuid }, `${device} is up again`);
      if (up || down.has(uuid)) continue;
      down.add(uuid);
      log.warn({ device, uuid }, `${device} is down${downReason ? `: ${downReason}` : ""}`);
    }
  };
}
