import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { beforeAll, describe, expect, it } from "vitest";
import { settingsFrom } from "../../common/settings/setting.ts";
import { openRemotes } from "../../toolkit/clients/agent/index.ts";
import { certificate } from "../support/certificates.ts";
import { serve } from "../support/command.ts";
import { scratch } from "../support/processes.ts";
import { lacks } from "../support/tools.ts";

describe.skipIf(lacks("openssl"))("--from, with an agent behind TLS, a client certificate and a password", () => {
  const folder = scratch();
  const file = (name: string) => join(folder, name);
  let url = "";

  beforeAll(async () => {
    for (const name of ["ca", "stranger"]) certificate(folder, name);
    for (const name of ["server", "client"]) certificate(folder, name, "ca");
    const tls = {
      cert_file: "server.crt",
      key_file: "server.key",
      client_ca_file: "ca.crt",
      client_auth_type: "RequireAndVerifyClientCert",
    };
    writeFileSync(
      file("web.yml"),
      JSON.stringify({ tls_server_config: tls, basic_auth_users: { me: hashSync("pä:ss", 4) } }),
    );
    writeFileSync(file("password"), "\ufeffpä:ss\r\n");
    ({ url } = await serve(["--demo", "--web-config", file("web.yml")]));
  });

  const identity = (name: string) => ({ "from-cert-file": file(`${name}.crt`), "from-key-file": file(`${name}.key`) });
  const trust = { "from-ca-file": file("ca.crt") };
  const login = { "from-user": "me", "from-password-file": file("password") };
  const all = { ...trust, ...identity("client"), ...login };

  async function read(flags: Record<string, string>) {
    const [remote] = await openRemotes(settingsFrom({ from: url, ...flags }));
    return remote.snapshot().finally(remote.close);
  }

  it("reads it", async () => {
    expect((await read(all)).agent.demo).toBe(true);
  });

  it.each([
    ["no CA", { ...identity("client"), ...login }, /^its certificate is not trusted: .*--from-ca-file$/],
    ["no certificate", { ...trust, ...login }, /^[^:]* client certificate/],
    ["a stranger's certificate", { ...all, ...identity("stranger") }, /^[^:]* client certificate/],
    ["no password", { ...trust, ...identity("client") }, /^it wants a password/],
    ["another user", { ...all, "from-user": "you" }, /^it refused the user or the password$/],
  ])("names the cause with %s", async (_what, flags, cause) => {
    await expect(read(flags)).rejects.toThrow(cause);
  });
});
