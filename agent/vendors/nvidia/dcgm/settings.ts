import { option, toggle, type ValueType } from "../../../../common/settings/setting.ts";
import { integer, path } from "../../../../common/settings/values.ts";
import type { HostAddress } from "../../../../native-bindings/dcgm/engine.ts";

const DEFAULT_PORT = 5555;

export const LOCAL_HOST_ENGINE: HostAddress = { address: `127.0.0.1:${DEFAULT_PORT}`, isUnixSocket: false };

const hostAddress: ValueType<HostAddress> = {
  accepts: "HOST, HOST:PORT or the path of a Unix socket",
  parse(text) {
    const [, socket] = /^(?:unix:(?:\/\/)?)?(\/[^\0]+)$/.exec(text.trim()) ?? [];
    if (socket) return { address: socket, isUnixSocket: true };
    const [, host, port] = /^(?:tcp:\/\/)?([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?$/i.exec(text.trim()) ?? [];
    const number = port === undefined ? DEFAULT_PORT : integer(1, 65_535).parse(port);
    return host && number ? { address: `${host}:${number}`, isUnixSocket: false } : undefined;
  },
};

export const dcgmLibrary = option({
  flag: "dcgm-library",
  placeholder: "PATH",
  help: "libdcgm.so.4 or libdcgm.so.3; found by itself when left out",
  type: path,
});

export const dcgmHost = option({
  flag: "dcgm-host",
  placeholder: "ADDRESS",
  help: "this node's DCGM host engine; when left out, the one on 127.0.0.1:5555 or else an embedded one",
  type: hostAddress,
});

export const noDcgm = toggle({ flag: "no-dcgm", help: "never use DCGM, and so leave the profiling counters free" });
