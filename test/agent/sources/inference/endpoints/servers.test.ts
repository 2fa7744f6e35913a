// Servers of the test's own, behind a made-up /proc that says how they were started.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, describe, expect, it } from "vitest";
import { noFacts } from "../../../../../agent/model/source.ts";
import { DEPARTED_MS } from "../../../../../agent/sources/inference/endpoints/departures.ts";
import { endpoints } from "../../../../../agent/sources/inference/endpoints/index.ts";
import { systemClock } from "../../../../../common/clock.ts";
import { aContext, fakeClock } from "../../../../support/builders.ts";
import { aNode } from "../../../../support/discovery.ts";
import { containerId, podCgroup, podUid } from "../../../../support/proc-tree.ts";
import { eventually } from "../../../../support/processes.ts";

const endings: (() => unknown)[] = [];
afterAll(() => Promise.all(endings.map((end) => end())));

/** A route is text, JSON, or a status with the place that it redirects to. */
async function aServer(routes: Record<string, any>) {
  const asked: string[] = [];
  const server = http.createServer((request, response) => {
    asked.push(request.url!);
    const route = routes[request.url!] ?? { status: 404 };
    const answer = typeof route === "function" ? route() : route;
    if (typeof answer.status === "number") response.writeHead(answer.status, { location: answer.to ?? "" }).end();
    else response.end(typeof answer === "string" ? answer : JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  endings.push(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const startedAs = (...argv: string[]) => ({ argv: [...argv, "--port", `${port}`], listens: [port] });
  return { port, address: `127.0.0.1:${port}`, routes, asked, startedAs };
}

async function watch(flags: Record<string, string | string[]>, node = aNode(), clock = systemClock) {
  const context = aContext({ "endpoint-interval": "100ms", "proc-root": node.root, ...flags }, clock);
  const [discovery, source] = await endpoints.create(context);
  endings.unshift(() => source.close?.());
  const known = noFacts();
  const until = (expected: object[]) =>
    eventually(async () => {
      await discovery.sample(known);
      const { facts, notes } = await source.sample(known);
      expect(facts!.endpoints).toMatchObject(expected);
      return { samples: facts!.endpoints!, notes: notes! };
    }, 20_000);
  return { until, known };
}

const VLLM = 'vllm:generation_tokens_total{model_name="m"} 500\n';
const NIM = 'num_request_max{model_name="m"} 8\n';
const PYTHON = 'python_info{major="3"} 1\nprocess_open_fds 9\nhttp_requests_total 2\n';
const LLAMA = "llamacpp:tokens_predicted_total 70\nllamacpp:requests_processing 1\n";
const PROPS = { total_slots: 4, model_alias: "/home/someone/models/chat.gguf", is_sleeping: false };

describe.concurrent("figures are found", () => {
  it("after one redirect on the same server, which is then asked no more", async () => {
    const server = await aServer({ "/metrics": { status: 307, to: "/metrics/" }, "/metrics/": VLLM });
    await (await watch({ endpoint: server.address })).until([{ engines: [{ engine: "vllm" }] }]);
    await eventually(() => expect(server.asked.slice(0, 3)).toEqual(["/metrics", "/metrics/", "/metrics/"]));
  });

  it("but not after two, nor on another port", async () => {
    const other = await aServer({ "/metrics": VLLM });
    const away = await aServer({ "/metrics": { status: 302, to: `http://${other.address}/metrics` } });
    const twice = await aServer({ "/metrics": { status: 302, to: "/a" }, "/a": { status: 302, to: "/b" }, "/b": VLLM });
    const down = { endpoint: { up: false, fix: expect.stringContaining("one redirect") } };
    await (await watch({ endpoint: [away.address, twice.address] })).until([down, down]);
    expect([other.asked, twice.asked.includes("/b")]).toEqual([[], false]);
  });

  it.each([
    ["/v1/metrics", NIM, "nim"],
    ["/prometheus/metrics", "trtllm_num_requests_running 1\n", "trtllm"],
    ["/api/ps", { models: [] }, "ollama"],
  ])("at %s when the user names no path", async (path, answer, engine) => {
    const server = await aServer({ [path]: answer });
    const url = `http://${server.address}${path}`;
    await (await watch({ endpoint: server.address })).until([{ endpoint: { url, engine } }]);
  });

  it("of Ollama's models, whose runners are left alone", async () => {
    const models = [
      { name: "big:70b", size: 400, size_vram: 300 },
      { name: "small:1b", size: 10, size_vram: 0 },
    ];
    const ollama = await aServer({ "/api/ps": { models } });
    const runner = await aServer({});
    const node = aNode({
      10: { argv: ["ollama", "serve"], env: { OLLAMA_HOST: ollama.address }, listens: [ollama.port] },
      11: { ...runner.startedAs("llama-server"), parent: 10 },
    });
    const engines = [
      { model: "big:70b", modelBytes: 400, modelDeviceBytes: 300 },
      { model: "small:1b", modelDeviceBytes: 0 },
    ];
    await (await watch({ discover: "all" }, node)).until([{ endpoint: { pid: 10 }, engines }]);
    expect([new Set(ollama.asked), runner.asked]).toEqual([new Set(["/api/ps"]), []]);
  });

  it("with TGI's model from its /info, asked once", async () => {
    const tgi = await aServer({ "/metrics": "tgi_queue_size 1\n", "/info": { model_id: "org/chat" } });
    await (await watch({ endpoint: tgi.address })).until([{ engines: [{ model: "org/chat" }] }]);
    await eventually(() => expect(tgi.asked.slice(0, 4)).toEqual(["/metrics", "/info", "/metrics", "/metrics"]));
  });

  it.each([
    [["vllm", "serve", "--max-num-seqs", "64"], VLLM, { slots: 64, cpuSetting: undefined }],
    [["llama-server", "-ngl", "0"], LLAMA, { slots: 4, model: "chat.gguf", cpuSetting: "--n-gpu-layers 0" }],
  ])("in the flags %j", async (argv, body, row) => {
    const server = await aServer({ "/metrics": body, "/props": PROPS });
    await (await watch({ discover: "auto" }, aNode({ 10: server.startedAs(...argv) }))).until([{ engines: [row] }]);
  });
});

describe.concurrent("missing figures are explained", () => {
  const statisticsOff = { up: true, statisticsOff: true, fix: expect.stringContaining("--disable-log-stats") };

  it("for a vLLM that has its statistics off, discovered or named", async () => {
    const server = await aServer({ "/metrics": PYTHON });
    const node = aNode({ 10: server.startedAs("vllm", "serve") });
    const { notes } = await (await watch({ discover: "auto" }, node)).until([{ endpoint: statisticsOff }]);
    expect(notes).toMatchObject([{ fix: statisticsOff.fix }]);
    await (await watch({ endpoint: server.address })).until([{ endpoint: statisticsOff }]);
  });

  it("and not for a program that has figures of its own", async () => {
    const server = await aServer({ "/metrics": `${PYTHON}loss 0.5\n` });
    const { samples } = await (await watch({ endpoint: server.address })).until([{ endpoint: { up: true } }]);
    expect(samples[0].endpoint.statisticsOff).toBeUndefined();
  });

  it("for a TensorRT-LLM without gauges, whose JSON statistics are never taken", async () => {
    const server = await aServer({ "/prometheus/metrics": "trtllm_request_success_total 1\n" });
    const { until } = await watch({ endpoint: server.address }, aNode({ 10: server.startedAs("trtllm-serve", "m") }));
    await until([{ endpoint: { fix: expect.stringContaining("enable_iter_perf_stats") } }]);
    expect(server.asked).not.toContain("/metrics");
  });

  it("for a router that reports its backends under an engine's names", async () => {
    const server = await aServer({ "/metrics": 'vllm:num_requests_running{server="http://192.0.2.1:8000"} 4\n' });
    const { until } = await watch({ endpoint: server.address });
    await until([{ endpoint: { up: true, detail: expect.stringContaining("it is no engine") }, engines: [] }]);
  });

  it("when a limit has dropped models", async () => {
    const body = Array.from({ length: 129 }, (_, index) => VLLM.replace('"m"', `"m${index}"`)).join("");
    const server = await aServer({ "/metrics": body });
    await (await watch({ endpoint: server.address })).until([{ endpoint: { enginesLeftOut: true } }]);
  });
});

describe.concurrent("a llama-server that sleeps", () => {
  it.each([true, false])("is asked only for /props while it does nothing, asleep: %s", async (asleep) => {
    const routes = { "/metrics": LLAMA, "/props": { ...PROPS, is_sleeping: asleep } };
    const server = await aServer(routes);
    const proxy = await aServer(routes);
    const node = aNode({
      10: server.startedAs("llama-server", "--sleep-idle-seconds", "60"),
      11: proxy.startedAs("some-proxy"),
    });
    await (await watch({ discover: "all" }, node)).until([{ engines: [{ asleep }], reach: "agent" }]);
    await eventually(() => expect(proxy.asked.length).toBeGreaterThan(3));
    expect(new Set([...server.asked, ...proxy.asked])).toEqual(new Set(["/props"]));
  });

  it("does not hide a program beside it that guards every path but its metrics", async () => {
    const server = await aServer({ "/props": PROPS });
    const other = await aServer({ "/metrics": "loss 0.5\n", "/props": { status: 401 } });
    const node = aNode({
      10: server.startedAs("llama-server", "--sleep-idle-seconds", "60"),
      11: other.startedAs("app"),
    });
    await (await watch({ discover: "all" }, node)).until([{ endpoint: { up: true } }, { endpoint: { up: true } }]);
    await eventually(() => expect(other.asked.slice(0, 3)).toEqual(["/props", "/metrics", "/metrics"]));
  });

  it("on another machine is left to sleep when its /props is named", async () => {
    const server = await aServer({ "/metrics": LLAMA, "/props": PROPS });
    await (await watch({ endpoint: `${server.address}/props` })).until([{ engines: [{ model: "chat.gguf" }] }]);
    expect(server.asked).not.toContain("/metrics");
  });
});

describe.concurrent("one server is one engine", () => {
  it("through a proxy that nothing marks as one", async () => {
    const engine = await aServer({ "/metrics": VLLM });
    const proxy = await aServer(engine.routes);
    const node = aNode({ 10: proxy.startedAs("nginx"), 11: engine.startedAs("vllm", "serve") });
    const { until } = await watch({ discover: "all" }, node);
    await eventually(async () => {
      const { notes } = await until([{ endpoint: { endpoint: engine.address, pid: 11 } }]);
      expect(notes).toMatchObject([{ detail: expect.stringContaining(`${proxy.address} passes on`) }]);
    });
  });

  it("under two addresses of another machine, by the moment at which it made its counters", async () => {
    const began = performance.now();
    const tokens = () => Math.round(performance.now() - began);
    const body = (created: string) => () => `vllm:generation_tokens_total ${tokens()}\nvllm:x_created ${created}\n`;
    const servers = await Promise.all(
      ["1.7712345671234567e+09", "1.7712345671234567e+09", "1.7712345677654321e+09"].map((created) =>
        aServer({ "/metrics": body(created) }),
      ),
    );
    const { until } = await watch({ endpoint: servers.map(({ address }) => address) });
    await eventually(() => until([servers[0], servers[2]].map(({ address }) => ({ endpoint: { endpoint: address } }))));
  });

  it("while replicas with equal counters stay two, and so does a stranger with other counters", async () => {
    const [first, second] = [await aServer({ "/metrics": VLLM }), await aServer({ "/metrics": VLLM })];
    const stranger = await aServer({ "/metrics": VLLM.replace("500", "900") });
    const node = aNode({
      10: first.startedAs("vllm", "serve"),
      11: second.startedAs("vllm", "serve"),
      12: stranger.startedAs("python3", "app.py"),
    });
    await (await watch({ discover: "all" }, node)).until(Array(3).fill({ engines: [{ model: "m" }] }));
  });
});

describe.concurrent("an engine that has gone", () => {
  const down = { endpoint: { up: false, failure: "gone", engine: "vllm", model: "m", lastUpAt: expect.any(Number) } };
  const pod = { namespace: "ml", name: "decode", uid: podUid(1), containers: [] };

  async function killed(inPod: boolean) {
    const server = await aServer({ "/metrics": VLLM });
    const cgroup = inPod ? podCgroup(podUid(1), containerId(1)) : undefined;
    const process = { ...server.startedAs("vllm", "serve"), cgroup };
    const node = aNode({ 10: process });
    const clock = fakeClock();
    const { until, known } = await watch({ discover: "auto" }, node, clock);
    known.pods = [pod];
    await until([{ endpoint: { up: true } }]);
    node.remove(10);
    await until([down]);
    return { server, process, node, clock, until, known };
  }

  it("is listed as down for five minutes", async () => {
    const { clock, until } = await killed(false);
    clock.advance(DEPARTED_MS - 1);
    await until([down]);
    clock.advance(1);
    await until([]);
  });

  it.each([[[]], [[{ ...pod, ending: true }]]])("is dropped when the pods are %j", async (pods) => {
    const { until, known } = await killed(true);
    known.pods = pods;
    await until([]);
  });

  it("is still the one that went down while it loads again, and is one endpoint once it answers", async () => {
    const { server, process, node, clock, until } = await killed(true);
    server.routes["/metrics"] = { status: 503 };
    node.add(11, process);
    await until([{ endpoint: { ...down.endpoint, failure: "error", pid: 11 } }]);
    server.routes["/metrics"] = VLLM;
    clock.advance(1000);
    await until([{ endpoint: { up: true, pid: 11 } }]);
  });
});
