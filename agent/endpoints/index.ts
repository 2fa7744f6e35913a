import type { SourceGroup } from "../core/source.ts";
import {
  discover,
  discoverPorts,
  endpoint,
  endpointCaFile,
  endpointInterval,
  endpointTokenFile,
  noDiscover,
} from "./settings.ts";

export const endpoints: SourceGroup = {
  settings: [discover, noDiscover, discoverPorts, endpoint, endpointInterval, endpointTokenFile, endpointCaFile],
  create: () => [],
};
