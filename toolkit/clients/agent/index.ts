import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { option, repeatable, type Setting, type Settings, UsageError } from "../../../common/settings/setting.ts";
import { httpUrl, nonEmpty, path } from "../../../common/settings/values.ts";

export const DEFAULT_PORT = 9430;
/** Each keeps a connection open, and a process may often have only 1024 files. */
const MAX_REMOTES = 500;

export const from = repeatable({
  flag: "from",
  placeholder: "URL",
  help: "read a running agent instead of this machine; a bare host name means port 9430",
  type: {
    ...httpUrl,
    accepts: "an agent's address, such as node-1 or https://node-1:9430",
    parse: (text) => httpUrl.parse(/^([\w.-]+|\[[\da-f:]+\])$/i.test(text) ? `${text}:${DEFAULT_PORT}` : text),
  },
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
  fromUser,
  fromPasswordFile,
  fromCaFile,
  fromCertFile,
  fromKeyFile,
];

/** Another agent. A call rejects with one line that names the cause, and never takes longer than its deadline. */
export interface Remote {
  /** `host:port`, and a proxy's prefix. */
  name: string;
  snapshot(): Promise<Snapshot>;
  /** Oldest first. */
  history(): Promise<Snapshot[]>;
  close(): void;
}

/** One for each `--from`. An address that is given twice counts once, or totals would double. */
export async function openRemotes(setting: Settings): Promise<Remote[]> {
  if (setting(from).length === 0) return [];
  const [{ readCredentials }, { connect, prefixOf }] = await Promise.all([
    import("./credentials.ts"),
    import("./client.ts"),
  ]);
  const urls = new Map(setting(from).map((url) => [url.origin + prefixOf(url), url]));
  if (urls.size > MAX_REMOTES) throw new UsageError(`--from accepts at most ${MAX_REMOTES} agents, not ${urls.size}`);
  const credentials = readCredentials(setting);
  return [...urls.values()].map((url) => connect(url, credentials));
}
