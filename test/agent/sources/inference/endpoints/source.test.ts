import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, it } from "vitest";
import { noFacts } from "../../../../../agent/model/source.ts";
import { endpoints } from "../../../../../agent/sources/inference/endpoints/index.ts";
import { systemClock } from "../../../../../common/clock.ts";
import { UsageError } from "../../../../../common/settings/setting.ts";
import { serveEngine } from "../../../../simulators/engine/index.ts";
import { aContext, fakeClock } from "../../../../support/builders.ts";
import { aNode } from "../../../../support/discovery.ts";
import { eventually, freePort, scratch } from "../../../../support/processes.ts";
import { lacks } from "../../../../support/tools.ts";

const endings: (() => unknown)[] = [];
afterAll(() => Promise.all(endings.map((end) => end())));

async function anEngine(settings = {}) {
  const engine = await serveEngine(settings);
  endings.push(engine.stop);
  return engine;
}

async function listening(server: net.Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  endings.push(() => server.close());
  return (server.address() as net.AddressInfo).port;
}

/** Both sources on a made-up /proc, which lists only servers of the test's own. */
async function watch(flags: Record<string, string | string[]>, node = aNode(), clock = systemClock) {
  const sources = await endpoints.create(
    aContext({ "endpoint-interval": "100ms", "proc-root": node.root, ...flags }, clock),
  );
  endings.unshift(() => sources[1].close?.());
  const round = async () => {
    await sources[0].sample(noFacts());
    const result = await sources[1].sample(noFacts());
    return { ...result, samples: result.facts!.endpoints!, listeners: result.facts!.listeners! };
  };
  const until = (expected: object[]) =>
    eventually(async () => {
      const result = await round();
      expect(result.samples.map(({ endpoint }) => endpoint)).toMatchObject(expected);
      return result;
    });
  return { round, until };
}

function saved(content: string | Buffer) {
  const file = join(scratch(), "file");
  writeFileSync(file, content);
  return file;
}

describe.concurrent("a faulty endpoint", () => {
  it.each([
    ["stall", /no answer|overdue/],
    ["drip", /did not end|overdue/],
    ["flood", /larger than 8 MiB/],
    ["cut", /closed the connection/],
    ["binary", /binary/],
    ["html", /HTML/],
    ["bomb", /unpacks to something larger/],
    ["redirect", /302/],
    ["unauthorized", /401/],
    ["loading", /503/],
  ])("costs only its own series, and recovers: %s", async (fault, cause) => {
    const [sick, well] = [await anEngine(), await anEngine()];
    const { until } = await watch({ endpoint: [sick.url, well.url], "endpoint-interval": "500ms" });
    await until([{ up: true }, { up: true }]);
    sick.set({ fault });
    const down = { up: false, detail: expect.stringMatching(cause), fix: expect.any(String) };
    const { samples, state } = await until([down, { up: true }]);
    expect([samples[0].engines, samples[0].body, samples[1].engines.length, state]).toEqual([
      [],
      undefined,
      1,
      "degraded",
    ]);
    sick.set({ fault: "none" });
    await until([{ up: true }, { up: true }]);
    expect(new Set(sick.seen().requests.map(({ url }) => url))).toEqual(new Set(["/metrics"]));
  });

  it("is down when nothing listens, or something that is not HTTP", async () => {
    const greeter = await listening(net.createServer((socket) => socket.on("error", () => {}).end("SSH-2.0-test\r\n")));
    const { until } = await watch({ endpoint: [`127.0.0.1:${await freePort()}`, `127.0.0.1:${greeter}`] });
    await until([{ detail: "connection refused" }, { detail: "its answer is not HTTP" }]);
  });

  it("has its malformed lines counted and the rest read", async () => {
    const engine = await anEngine({ fault: "garble" });
    const { samples } = await (await watch({ endpoint: engine.url })).until([{ up: true, malformedLines: 3 }]);
    expect(samples[0].engines).toMatchObject([{ kvUsage: 0.25 }]);
  });

  it("is down once its reading is too old", async () => {
    const [engine, clock] = [await anEngine(), fakeClock()];
    const { until, round } = await watch({ endpoint: engine.url, "endpoint-interval": "1m" }, aNode(), clock);
    await until([{ up: true }]);
    await eventually(async () => expect((await round()).warming).toBe(false));
    clock.advance(180_001);
    expect((await round()).samples).toMatchObject([{ endpoint: { up: false }, engines: [] }]);
  });
});

describe.concurrent("a named endpoint", () => {
  it("is read over one connection, and tied to its process with discovery off", async () => {
    const engine = await anEngine();
    const { until } = await watch({ endpoint: engine.address }, aNode({ 10: { listens: [engine.port] } }));
    await until([{ endpoint: engine.address, url: `${engine.url}/metrics`, origin: "configured", up: true, pid: 10 }]);
    await eventually(() => expect(engine.seen().requests.length).toBeGreaterThan(3));
    expect(engine.seen().connections).toBe(1);
  });

  it("may answer in gzip, and call its text HTML", async () => {
    const headers = { "content-encoding": "gzip", "content-type": "text/html" };
    const port = await listening(
      http.createServer((_request, response) => response.writeHead(200, headers).end(gzipSync("loss 0.5\n"))),
    );
    await (await watch({ endpoint: `127.0.0.1:${port}` })).until([
      { series: [{ name: "loss", kind: "gauge", value: 0.5 }] },
    ]);
  });

  it("is read once under two names and discovery, and has a label for each path", async () => {
    const engine = await anEngine();
    const node = aNode({ 10: { argv: ["vllm", "serve", "--port", `${engine.port}`], listens: [engine.port] } });
    const endpoint = [`localhost:${engine.port}`, engine.url, `${engine.url}/metrics`, `${engine.url}/other`];
    const { listeners } = await (await watch({ discover: "auto", endpoint }, node)).until([
      { endpoint: `localhost:${engine.port}`, up: true, pid: 10 },
      { endpoint: `${engine.address}/other`, up: false },
    ]);
    expect(listeners).toMatchObject([{ tried: true, reason: "named by --endpoint" }]);
  });

  it("gets its own token, afresh each time, and a discovered one gets none", async () => {
    const [first, second, found] = [await anEngine(), await anEngine(), await anEngine()];
    const own = saved(Buffer.from("\ufeffown-secret\r\n\r\n", "utf16le"));
    const flags = {
      endpoint: [first.url, second.url],
      "endpoint-token-file": [`${second.address}=${own}`, saved("Bearer all-secret\n")],
    };
    const { until } = await watch({ discover: "all", ...flags }, aNode({ 10: { listens: [found.port] } }));
    const { samples, notes } = await until([{ up: true }, { up: true }, { up: true }]);
    const tokens = () => [first, second, found].map((engine) => engine.seen().requests.at(-1).authorization);
    expect(tokens()).toEqual(["Bearer all-secret", "Bearer own-secret", undefined]);
    expect(JSON.stringify([samples, notes])).not.toContain("secret");
    writeFileSync(own, "rotated");
    await eventually(() => expect(tokens()[1]).toBe("Bearer rotated"));
  });

  it("keeps a password and a query out of what it reports", async () => {
    const engine = await anEngine();
    const result = await (await watch({ endpoint: `http://me:secret%21@${engine.address}/metrics?key=secret` })).until([
      { up: false },
    ]);
    expect(engine.seen().requests[0]).toEqual({
      url: "/metrics?key=secret",
      authorization: `Basic ${btoa("me:secret!")}`,
    });
    expect(JSON.stringify(result)).not.toContain("secret");
  });

  it.each([
    [
      { "endpoint-token-file": "sk-pasted-token" },
      /^--endpoint-token-file: cannot read the token file: there is no such file$/,
    ],
    [{ "endpoint-token-file": saved("two words") }, /one token/],
    [{ "endpoint-token-file": `elsewhere:1=${saved("token")}` }, /needs an --endpoint at elsewhere:1/],
    [{ "endpoint-ca-file": saved("not a certificate") }, /no PEM certificate/],
  ])("refuses %j at the start", async (flags, message) => {
    const created = watch({ endpoint: "127.0.0.1:1", ...flags });
    await expect(created).rejects.toThrow(UsageError);
    await expect(created).rejects.toThrow(message);
  });

  it.skipIf(lacks("openssl"))("is trusted over TLS only with its CA", async () => {
    const [key, cert] = [saved(""), saved("")];
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
    const server = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_request, response) =>
      response.end("a 1\n"),
    );
    const endpoint = `https://127.0.0.1:${await listening(server)}`;
    await (await watch({ endpoint })).until([{ up: false, fix: expect.stringContaining("--endpoint-ca-file") }]);
    const asSaved = saved(Buffer.from(`\ufeff${readFileSync(cert, "utf8").replaceAll("\n", " \r\n\r\n")}`, "utf16le"));
    await (await watch({ endpoint, "endpoint-ca-file": asSaved })).until([{ up: true }]);
  });
});

describe.concurrent("a discovered listener", () => {
  const asEngine = (port: number, ...args: string[]) => ({
    argv: ["llama-server", "--port", `${port}`, ...args],
    listens: [port],
  });

  it.each([
    [{ fault: "html" }, "HTML"],
    [{ fault: "loading" }, "503"],
    [{ body: "" }, undefined],
    [{ body: '{"status": "ok"}' }, "not Prometheus text"],
    [{ body: 'accel_build_info{version="1"} 1\n' }, "another accelens"],
  ])("that answers %j is asked once, unless it is metrics", async (settings, why) => {
    const [other, pacer] = [await anEngine(settings), await anEngine()];
    const { round, until } = await watch({ discover: "all" }, aNode({ 10: { listens: [other.port, pacer.port] } }));
    if (!why) return void (await until([{ up: true }, { up: true }]));
    await eventually(async () => {
      const { samples, listeners } = await round();
      expect(pacer.seen().requests.length).toBeGreaterThan(5);
      expect(samples.map(({ endpoint }) => endpoint.endpoint)).toEqual([pacer.address]);
      expect(listeners.find(({ port }) => port === other.port)).toMatchObject({
        tried: true,
        reason: expect.stringContaining(why),
      });
    });
    expect([other.seen().connections, other.seen().requests.length]).toEqual([1, 1]);
  });

  it("of an engine that is loading is tried again after a pause", async () => {
    const [engine, pacer, clock] = [await anEngine({ fault: "loading" }), await anEngine(), fakeClock()];
    const node = aNode({ 10: asEngine(engine.port, "--disaggregation-mode", "decode"), 11: asEngine(pacer.port) });
    const { round } = await watch({ discover: "auto" }, node, clock);
    const own = async () => (await round()).samples.find(({ endpoint }) => endpoint.pid === 10);
    await eventually(async () => expect((await own())?.endpoint.up).toBe(false));
    engine.set({ fault: "none" });
    await eventually(() => expect(pacer.seen().requests.length).toBeGreaterThan(5));
    expect(engine.seen().requests).toHaveLength(1);
    clock.advance(100);
    await eventually(async () => expect((await own())?.engines).toMatchObject([{ role: "decode" }]));
  });

  it("is not contacted once its socket has gone, and stays listed as down", async () => {
    const [engine, pacer] = [await anEngine(), await anEngine()];
    const node = aNode({ 10: asEngine(engine.port) });
    const { until } = await watch({ discover: "auto", endpoint: pacer.url }, node);
    await until([{ up: true }, { up: true, origin: "discovered" }]);
    node.remove(10);
    const beats = async (count: number) => {
      const from = pacer.seen().requests.length;
      await eventually(() => expect(pacer.seen().requests.length).toBeGreaterThan(from + count));
      return engine.seen().requests.length;
    };
    expect(await beats(2)).toBe(await beats(3));
    await until([{ endpoint: pacer.address }, { up: false, failure: "gone", engine: "vllm" }]);
  });
});
