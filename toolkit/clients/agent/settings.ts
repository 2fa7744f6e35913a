import { option, repeatable, type Setting, type Settings, type ValueType } from "../../../common/settings/setting.ts";
import { httpUrl, nonEmpty, path } from "../../../common/settings/values.ts";

const DEFAULT_PORT = 9430;
const BARE_HOST = /^([\w.-]+|\[[\da-f:]+\])$/i;

export const agentAddress: ValueType<URL> = {
  ...httpUrl,
  accepts: "an agent's address, such as node-1 or https://node-1:9430",
  parse: (text) => httpUrl.parse(BARE_HOST.test(text) ? `${text}:${DEFAULT_PORT}` : text),
};

export const from = repeatable({
  flag: "from",
  placeholder: "URL",
  help: "read a running agent instead of this machine; a bare host name means port 9430",
  type: agentAddress,
});

export const fromFile = repeatable({
  flag: "from-file",
  placeholder: "FILE",
  help: "read the agents that a file lists, one address on each line",
  type: path,
});

function file(flag: string, help: string): Setting<string | undefined> {
  return option({ flag, placeholder: "FILE", help, type: path });
}

export const fromUser = option({
  flag: "from-user",
  placeholder: "NAME",
  help: "basic-auth user for --from",
  type: nonEmpty("a user name"),
});
export const fromPasswordFile = file(
  "from-password-file",
  "file with that user's password; or set ACCELENS_FROM_PASSWORD",
);
export const fromCaFile = file("from-ca-file", "CA certificates that --from trusts");
export const fromCertFile = file("from-cert-file", "client certificate for --from");
export const fromKeyFile = file("from-key-file", "key of that client certificate");

export const remoteSettings: readonly Setting<unknown>[] = [
  from,
  fromFile,
  fromUser,
  fromPasswordFile,
  fromCaFile,
  fromCertFile,
  fromKeyFile,
];

/** Whether any flag names an agent to read. */
export function wantsRemotes(setting: Settings): boolean {
  return setting(from).length + setting(fromFile).length > 0;
}
