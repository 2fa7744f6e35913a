import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { describe, expect, it } from "vitest";
import { silentLog } from "../../common/log.ts";
import { settingsFrom } from "../../common/settings/setting.ts";
import { openWebSecurity } from "../../exporters/http/web-config/index.ts";
import { openRemotes } from "../../toolkit/clients/agent/index.ts";
import { certificate } from "../support/certificates.ts";
import { run, serve } from "../support/command.ts";
import { eventually, ROOT, scratch } from "../support/processes.ts";
import { scrapeJob, startPrometheus } from "../support/prometheus.ts";
import { lacks, tool } from "../support/tools.ts";

/** The shipped examples, beside certificates for them. */
function examples() {
  const folder = scratch();
  cpSync(join(ROOT, "prometheus/web-config"), folder, { recursive: true });
  const ca = certificate(folder, "ca").cert;
  certificate(folder, "server", "ca");
  return { folder, ca, file: (name: string) => join(folder, name) };
}

function request(url: string, options): Promise<{ status?: number; serial: string }> {
  return new Promise((resolve, reject) => {
    get(url, { agent: false, ...options }, (response) => {
      resolve({
        status: response.resume().statusCode,
        serial: (response.socket as any).getPeerCertificate().serialNumber,
      });
    }).on("error", reject);
  });
}

const login = (credentials: string) => ({ headers: { authorization: `Basic ${btoa(credentials)}` } });

describe.skipIf(lacks("openssl", "prometheus", "promtool")).concurrent("--web-config", () => {
  it("has examples that promtool accepts", () => {
    const files = ["tls.yml", "mutual-tls.yml", "basic-auth.yml"].map(examples().file);
    const output = execFileSync("sh", ["-c", '"$@" 2>&1', "sh", tool("promtool"), "check", "web-config", ...files], {
      encoding: "utf8",
    });
    expect(output.match(/SUCCESS/g)).toHaveLength(3);
  });

  it("lets Prometheus and --from in over mutual TLS, and nobody else", async () => {
    const { folder, ca, file } = examples();
    writeFileSync(file("mutual-tls.yml"), "  client_allowed_sans: [prometheus]\n", { flag: "a" });
    certificate(folder, "prometheus", "ca");
    const agent = await serve(["--demo", "--web-config", file("mutual-tls.yml")]);
    const tls_config = { ca_file: file("ca.crt"), cert_file: file("prometheus.crt"), key_file: file("prometheus.key") };
    const prometheus = await startPrometheus([{ ...scrapeJob(agent.address), scheme: "https", tls_config }]);
    await eventually(async () =>
      expect(await prometheus.query("count(accel_device_up)")).toMatchObject([{ value: 2 }]),
    );

    const flags = {
      from: agent.url,
      "from-ca-file": tls_config.ca_file,
      "from-cert-file": tls_config.cert_file,
      "from-key-file": tls_config.key_file,
    };
    const [remote] = await openRemotes(settingsFrom(flags));
    expect((await remote.snapshot()).devices).toHaveLength(2);

    const strangers = [{}, certificate(folder, "other", "ca"), certificate(scratch(), "prometheus")];
    for (const stranger of strangers)
      await expect(request(`${agent.url}/metrics`, { ca, ...stranger })).rejects.toThrow();
  });

  it("takes a new certificate without a restart, and keeps the old one over a broken file", async () => {
    const { folder, ca, file } = examples();
    const agent = await serve(["--demo", "--web-config", file("tls.yml")]);
    const serial = async () => (await request(`${agent.url}/metrics`, { ca })).serial;
    const first = await serial();
    writeFileSync(file("server.key"), "half written");
    await eventually(async () => {
      expect(await serial()).toBe(first);
      expect(agent.output.stderr).toContain("stays in force");
    });
    const renewed = new X509Certificate(certificate(folder, "server", "ca").cert).serialNumber;
    await eventually(async () => expect(await serial()).toBe(renewed));
  });

  it("wants a password everywhere but at the probes, and an emptied file does not open the port", async () => {
    const { file } = examples();
    const agent = await serve(["--demo", "--web-config", file("basic-auth.yml")]);
    const status = async (path: string, options = {}) => (await fetch(agent.url + path, options)).status;
    for (const path of [
      "/",
      "/metrics",
      "/metrics/endpoints",
      "/api/v1/snapshot",
      "/api/v1/history",
      "/api/v1/targets",
      "/healthz/x",
      "/x?/healthz",
    ]) {
      expect(await status(path), path).toBe(401);
    }
    expect([await agent.get("/healthz"), await agent.get("/readyz")]).toEqual(["ok\n", "ok\n"]);
    expect(await status("/metrics", login("prometheus:wrong"))).toBe(401);
    expect(await status("/metrics", login("nobody:change-me"))).toBe(401);
    expect(await status("/metrics", login("prometheus:change-me"))).toBe(200);
    expect(await status("/metrics", login("prometheus:change-mf"))).toBe(401);

    writeFileSync(file("password"), "change-me\r\n");
    const [remote] = await openRemotes(
      settingsFrom({ from: agent.url, "from-user": "prometheus", "from-password-file": file("password") }),
    );
    expect((await remote.history()).length).toBeGreaterThan(0);
    await expect((await openRemotes(settingsFrom({ from: agent.url })))[0].snapshot()).rejects.toThrow("--from-user");

    writeFileSync(file("basic-auth.yml"), "");
    await eventually(async () => {
      expect(await status("/metrics")).toBe(401);
      expect(agent.output.stderr).toContain("needs a restart");
    });
  });

  it("serves a scraper while wrong passwords wait for bcrypt", async () => {
    const file = join(scratch(), "web.yml");
    // Nobody knows the second user's password, and each try at it takes seconds.
    const slowHash = hashSync("x", 4).replace("$04$", "$15$");
    writeFileSync(file, `basic_auth_users:\n  prometheus: ${hashSync("right", 4)}\n  slow: ${slowHash}\n`);
    const agent = await serve(["--demo", "--web-config", file]);
    const status = async (credentials: string) => (await fetch(`${agent.url}/metrics`, login(credentials))).status;
    expect(await status("prometheus:right")).toBe(200);
    for (let index = 0; index < 80; index++) status(`slow:${index}`).catch(() => 0);
    expect(await status("nobody:x")).toBe(401);
    expect(await status("prometheus:right")).toBe(200);
    expect((await agent.stop()).code).toBe(0);
  });

  it("lets a scraper log in for the first time during a flood from its own address", async () => {
    const file = join(scratch(), "web.yml");
    writeFileSync(file, `basic_auth_users:\n  prometheus: ${hashSync("right", 4)}\n`);
    const agent = await serve(["--demo", "--web-config", file]);
    const status = async (password: string) =>
      (await fetch(`${agent.url}/metrics`, login(`prometheus:${password}`))).status;
    const passwords = [...Array.from({ length: 150 }, (_, index) => `wrong${index % 100}`), "right"];
    expect(await Promise.all(passwords.map(status))).toEqual([...Array(150).fill(401), 200]);
  });

  it.each([
    ["rate_limit:\n  burst: 1", "rate_limit is not a supported setting"],
    ["basic_auth_user:\n  a: b", "basic_auth_user is not a supported setting"],
    ["basic_auth_users:\n  a: hunter2", "basic_auth_users.a must be a bcrypt hash"],
    ["basic_auth_users:\n", "basic_auth_users must hold"],
    ["http_server_config:\n  http2: true", "http_server_config.http2 is not supported"],
    ["http_server_config:\n  http2: yes", "http_server_config.http2 is not supported"],
    ["http_server_config:\n  http2: 0", "http_server_config.http2 must be true or false"],
    ["http_server_config:\n  headers:\n    X-XSS-Protection: [0]", "X-XSS-Protection must be text"],
    [Buffer.from(`basic_auth_users:\n  rené: ${hashSync("a", 4)}`, "latin1"), "save the file as UTF-8"],
    ["tls_server_config:\n  cert_file: server.crt", "needs key_file"],
    ["tls_server_config: {cert_file: server.crt, key_file: ca.key}", "cannot be used"],
    [
      "tls_server_config: {cert_file: server.crt, key_file: server.key, client_ca_file: ca.crt}",
      "needs a client_auth_type",
    ],
    [
      "tls_server_config: {cert_file: server.crt, key_file: server.key, min_version: TLS10}",
      "must be one of TLS12, TLS13",
    ],
    ["a: [", "line 1 is not valid YAML"],
  ])("refuses %j", (text, message) => {
    const file = examples().file("bad.yml");
    writeFileSync(file, text);
    expect(() => openWebSecurity(file, silentLog)).toThrow(message);
  });

  it("takes bare numbers and booleans as the text that was written", async () => {
    const { folder, file } = examples();
    cpSync(file("server.crt"), join(folder, "1.10"));
    cpSync(file("server.key"), join(folder, "true"));
    const hash = hashSync("right", 4);
    const lines = [
      "tls_server_config: {cert_file: 1.10, key_file: true, client_ca_file: ~, prefer_server_cipher_suites: Yes}",
      "http_server_config:",
      "  http2: off",
      "  headers: {X-XSS-Protection: 0, Content-Security-Policy: False, Strict-Transport-Security: 0x1F}",
      `basic_auth_users: {007: ${hash}, 7: ${hash}} # Ren\xe9's users`,
    ];
    writeFileSync(file("web.yml"), lines.join("\n"), "latin1");
    const agent = await serve(["--demo", "--web-config", file("web.yml")]);
    const options = { ca: readFileSync(file("ca.crt")), agent: false, ...login("007:right") };
    const [response] = await once(get(`${agent.url}/metrics`, options), "response");
    expect(response.resume().statusCode).toBe(200);
    expect(response.headers).toMatchObject({
      "x-xss-protection": "0",
      "content-security-policy": "False",
      "strict-transport-security": "0x1F",
    });
    expect((await agent.stop()).stderr).not.toContain("open to anyone");
  });

  it.each(["# Nothing yet.\n", "basic_auth_users: {}\nhttp_server_config:\n  headers:\n    X-XSS-Protection: 0\n"])(
    "warns that %j protects nothing",
    async (text) => {
      const file = join(scratch(), "web.yml");
      writeFileSync(file, text);
      const agent = await serve(["--demo", "--web-config", file]);
      expect((await agent.stop()).stderr).toContain("turns on neither TLS nor passwords");
    },
  );

  it("stops the start in one line that does not repeat a secret", async () => {
    const file = join(scratch(), "web.yml");
    writeFileSync(file, "\ufeffbasic_auth_users:\r\n  a: hunter2\r\n");
    const { code, stderr } = await run(["serve", "--demo", "--listen", "127.0.0.1:0", "--web-config", file]);
    expect([code, stderr]).toEqual([
      2,
      `accelens: --web-config ${file}: basic_auth_users.a must be a bcrypt hash with a cost from 4 to 16\n`,
    ]);
  });
});
