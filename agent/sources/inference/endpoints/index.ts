import { procRoot } from "../../../model/settings.ts";
import type { Source, SourceGroup } from "../../../model/source.ts";
import {
  discover,
  discoverPorts,
  endpoint,
  endpointCaFile,
  endpointInterval,
  endpointTokenFile,
  noDiscover,
} from "./settings.ts";

function disabled(name: "discovery" | "endpoints", detail: string): Source {
  return { name, phase: name, sample: () => ({ state: "disabled", detail }) };
}

export const endpoints: SourceGroup = {
  settings: [discover, noDiscover, discoverPorts, endpoint, endpointInterval, endpointTokenFile, endpointCaFile],

  async create({ setting, clock, vendors }) {
    const mode = setting(noDiscover) ? "off" : setting(discover);
    const off = disabled("discovery", "turned off");
    if (mode === "off" && setting(endpoint).length === 0) {
      return [off, disabled("endpoints", "discovery is off, and no --endpoint is given")];
    }
    const [{ Discovery }, { Endpoints }] = await Promise.all([import("../discovery/source.ts"), import("./source.ts")]);
    const policy = { all: mode === "all", ports: setting(discoverPorts) ?? [] };
    const discovery = new Discovery(setting(procRoot), policy, vendors);
    const isDiscovering = mode !== "off";
    // Reading the files that these flags name takes a library, which an agent without them need not load.
    const isConfigured = setting(endpoint).length + setting(endpointTokenFile).length > 0 || setting(endpointCaFile);
    const configured = isConfigured ? (await import("./configured.ts")).configuredTargets(setting) : [];
    const intervalMs = setting(endpointInterval);
    return [
      isDiscovering ? discovery : off,
      new Endpoints({ configured, discovery, isDiscovering, intervalMs, clock }),
    ];
  },
};
