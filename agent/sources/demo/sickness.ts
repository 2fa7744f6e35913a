import type { DeviceSample } from "../../model/device.ts";
import type { EndpointSample } from "../../model/endpoint.ts";
import type { EngineReading } from "../../model/engine.ts";
import type { LoggedError } from "../../model/node-state.ts";
import { pciAddress } from "../../model/pci.ts";
import type { Facts } from "../../model/source.ts";

const GSP_TIMEOUT = 119;
const LOST_LINKS = 6;
const FAULT_AGE_MS = 12 * 60_000;

function withLostLinks({ at, device }: DeviceSample): DeviceSample {
  const linksUp = (device.nvlink?.linksUp ?? LOST_LINKS) - LOST_LINKS;
  return {
    at,
    device: { ...device, fabric: { state: "completed" }, nvlink: { ...device.nvlink, linksUp, states: undefined } },
  };
}

/** As many requests wait as run. */
export function overloaded(engine: EngineReading): EngineReading {
  return { ...engine, requestsWaiting: engine.requestsRunning };
}

/** A replica that died as the agent started. Its address is one that is reserved for documentation. */
export function exitedEngine(at: number): EndpointSample {
  const endpoint = "192.0.2.99:8000";
  return {
    endpoint: {
      endpoint,
      url: `http://${endpoint}/metrics`,
      origin: "discovered",
      up: false,
      at,
      engine: "vllm",
      failure: "gone",
      detail: "it no longer listens",
      lastUpAt: 0,
    },
    engines: [],
  };
}

/** The first GPU has a fatal XID and the second has lost NVLinks. Without GPUs, the last device is down. */
export function sickened(devices: DeviceSample[], startedAt: number): Pick<Facts, "devices" | "kernelLog"> {
  const [timedOut, cutOff] = devices.filter(({ device }) => device.nvlink && !device.partitions);
  const address = pciAddress(timedOut?.device.pciBusId);
  if (address === undefined) {
    const down = devices.slice(-1).map(({ at, device }) => ({
      at,
      device: { ...device, up: false, downReason: "it gives no readings" },
    }));
    return { devices: [...devices.slice(0, -1), ...down], kernelLog: [] };
  }
  const time = startedAt - FAULT_AGE_MS;
  const error: LoggedError = { key: "demo", kind: "xid", code: GSP_TIMEOUT, address, count: 3, order: 1, time };
  return {
    devices: devices.map((sample) => (sample === cutOff ? withLostLinks(sample) : sample)),
    kernelLog: [{ errors: [error] }],
  };
}
