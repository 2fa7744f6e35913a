import { option, repeatable, toggle, type ValueType } from "../../../../common/settings/setting.ts";
import { duration, httpUrl, integer, listOf, oneOf, path } from "../../../../common/settings/values.ts";

export const MAX_ENDPOINTS = 256;

export const discover = option({
  flag: "discover",
  placeholder: "MODE",
  help: "which local ports to try for metrics: off, auto (only with a reason) or all (every port that is safe)",
  type: oneOf(["off", "auto", "all"]),
  default: "auto",
});

export const noDiscover = toggle({ flag: "no-discover", help: "the same as --discover off" });

export const discoverPorts = option({
  flag: "discover-ports",
  placeholder: "PORT,…",
  help: "more local ports to try for metrics, even where discovery would leave them alone",
  type: listOf(integer(1, 65535)),
});

export const endpoint = repeatable({
  flag: "endpoint",
  placeholder: "URL",
  help: "a metrics endpoint to read, also when discovery is off; the path defaults to /metrics",
  type: httpUrl,
});

export const endpointInterval = option({
  flag: "endpoint-interval",
  placeholder: "DURATION",
  help: "time between readings of each endpoint",
  type: duration("100ms", "10m"),
  default: "5s",
});

/** A token file for one `--endpoint`, or for all of them when `address` is absent. */
export interface TokenFile {
  address?: string;
  file: string;
}

const tokenFile: ValueType<TokenFile> = {
  accepts: "a path, or HOST:PORT=PATH",
  // A common slip is to give the token itself.
  secret: true,
  parse(text) {
    const [, address, file = text] = /^([^/=]+:\d+)=(.*)$/s.exec(text) ?? [];
    return path.parse(file) === undefined ? undefined : { address: address?.toLowerCase(), file };
  },
};

export const endpointTokenFile = repeatable({
  flag: "endpoint-token-file",
  placeholder: "[HOST:PORT=]FILE",
  help: "a bearer token for every --endpoint, or for the one named; discovered endpoints never get it",
  type: tokenFile,
});

export const endpointCaFile = option({
  flag: "endpoint-ca-file",
  placeholder: "FILE",
  help: "PEM certificates to trust for https endpoints",
  type: path,
});
