import { describe, expect, it } from "vitest";
import { aDevice } from "../../../../support/builders.ts";
import { AGENT_PID, aNode, surveyed, surveyor } from "../../../../support/discovery.ts";

const vllm = (...args: string[]) => ["/usr/bin/python3", "/usr/local/bin/vllm", "serve", "org/model", ...args];
const python = (...args: string[]) => ["python3", ...args];
const MODES = [{ all: false }, { all: true }];

describe("a reason to contact", () => {
  it.each([
    [vllm(), {}, 8000, "/metrics"],
    [vllm("--port", "7001"), {}, 7001, "/metrics"],
    [vllm("--port=1", "--port=45000"), {}, 45000, "/metrics"],
    [["vllm serve org/model --port 7002"], {}, 7002, "/metrics"],
    [python("-u", "-m", "vllm.entrypoints.openai.api_server", "--port", "7003"), {}, 7003, "/metrics"],
    [python("/src/vllm/entrypoints/openai/api_server.py", "--port", "7004"), {}, 7004, "/metrics"],
    [python("-m", "sglang.launch_server"), {}, 30000, "/metrics"],
    [python("/bin/sglang", "serve", "--port", "31000"), {}, 31000, "/metrics"],
    [python("-m", "dynamo.vllm"), { DYN_SYSTEM_PORT: "7005" }, 7005, "/metrics"],
    [python("-m", "dynamo.frontend", "--http-port", "7006"), {}, 7006, "/metrics"],
    [python("/bin/trtllm-serve", "model"), {}, 8000, "/prometheus/metrics"],
    [["/opt/bin/tritonserver", "--metrics-port=7007"], {}, 7007, "/metrics"],
    [["text-generation-router"], { PORT: "80" }, 80, "/metrics"],
    [["./llama-server", "-m", "x.gguf"], { LLAMA_ARG_PORT: "7008" }, 7008, "/metrics"],
    [["/opt/bin/vllm-rs", "serve", "m", "--port", "7010", "--", "--dtype", "auto"], {}, 7010, "/metrics"],
    [python("-m", "nim_llm_sdk.entrypoints.openai.api_server"), { NIM_SERVER_PORT: "7011" }, 7011, "/v1/metrics"],
    [python("-u", "/site-packages/ray/dashboard/agent.py", "--metrics-export-port=45001"), {}, 45001, "/metrics"],
    [python("/bin/lmcache", "server", "--port", "12345", "--prometheus-port", "7012"), {}, 7012, "/metrics"],
    [["/usr/bin/ollama", "serve"], { OLLAMA_HOST: "0.0.0.0" }, 11434, "/api/ps"],
    [["/usr/bin/ollama", "serve"], { OLLAMA_HOST: "http://0.0.0.0:7013" }, 7013, "/api/ps"],
    [python("/bin/furiosa-llm", "serve", "m", "--port", "7009"), {}, 7009, "/metrics"],
  ])("%j %j is read on %i, and on no other of its ports", async (argv, env, port, path) => {
    for (const mode of MODES) {
      const { targets } = await surveyed({ 10: { argv, env, listens: [port, 9091, 12345] } }, mode);
      expect(targets).toEqual([`127.0.0.1:${port}${path}`]);
    }
  });

  it("is not that an engine's name is some flag's value, or inside a shell's script", async () => {
    const { ports } = await surveyed({
      10: { argv: python("train.py", "--teacher", "llama-server", "--port", "7000"), listens: [7000] },
      11: { argv: ["sh", "-c", "vllm serve m --port 7001"], listens: [7001] },
      12: { argv: ["vllm", "bench", "serve", "--port", "7002"], listens: [7002] },
    });
    expect(ports).toEqual([]);
  });

  it("is a conventional port, and with all any port", async () => {
    const conventional = [2112, 8000, 8001, 8002, 8080, 8081, 9090, 9091, 9100, 9999];
    const others = [22, 7999, 8003, 9099, 10000, 40000];
    const node = { 10: { listens: [...conventional, ...others] } };
    expect((await surveyed(node)).ports).toEqual(conventional);
    expect((await surveyed(node, { all: true })).ports).toHaveLength(conventional.length + others.length);
  });

  it("finds KVBM's port in a worker that has lost its environment to its title", async () => {
    const { ports, on } = await surveyed({
      10: { argv: python("-m", "dynamo.vllm"), env: { DYN_KVBM_METRICS_PORT: "7100" }, listens: [8081] },
      11: { argv: ["VLLM::EngineCore"], parent: 10, listens: [7100, 9200] },
    });
    expect(ports).toEqual([7100, 8081]);
    expect(on(7100).reason).toContain("KVBM");
  });
});

describe.each(MODES)("what is spared with %j", (mode) => {
  it("default rendezvous and side-channel ports", async () => {
    expect((await surveyed({ 10: { listens: [29500, 29400, 5557, 5600, 28028] } }, mode)).ports).toEqual([]);
  });

  it.each([
    [["--master-port", "9200"], {}],
    [["--master_port=9200"], {}],
    [["--rdzv-endpoint", "node-1:9200"], {}],
    [["--rdzv_endpoint=[fd00::1]:9200"], {}],
    [["--dist-url", "tcp://10.0.0.1:9200"], {}],
    [["--data-parallel-rpc-port", "9200"], {}],
    [["--kv-events-config", '{"enable": true, "endpoint": "tcp://*:9200"}'], {}],
    [["--kv-transfer-config", '{"kv_port": 9200}'], {}],
    [[], { MASTER_PORT: "9200" }],
    [[], { VLLM_NIXL_SIDE_CHANNEL_PORT: "9200" }],
    [[], { NCCL_RAS_ADDR: "localhost:9200" }],
  ])("a conventional port that %j %j names, in the process or a relative", async (args, env) => {
    const names = { argv: python("train.py", ...args), env };
    const listens = [9200, 9201];
    const families = [
      { 10: { ...names, listens } },
      { 10: names, 11: { parent: 10, listens } },
      { 10: { listens }, 11: { parent: 10 }, 12: { ...names, parent: 11 } },
      { 10: {}, 11: { parent: 10, listens }, 12: { ...names, parent: 10 } },
    ];
    for (const family of families) expect((await surveyed(family, mode)).ports).toEqual([9201]);
  });

  it("an engine's children's ports, and all of a headless one", async () => {
    const { ports } = await surveyed(
      {
        10: { argv: vllm("--port", "7000"), listens: [7000] },
        11: { parent: 10, listens: [8000] },
        12: { parent: 11, listens: [9300, 12000] },
        20: { argv: vllm("--headless", "--port", "8002"), listens: [8002] },
        30: { argv: ["sglang::scheduler_TP0"], listens: [9301] },
      },
      mode,
    );
    expect(ports).toEqual([7000]);
  });

  it("a listener without a visible owner, except on a conventional port", async () => {
    const { ports, result } = await surveyed({ 10: { hidden: true, listens: [7000, 9100, 9430, 40000] } }, mode);
    expect(ports).toEqual([9100]);
    expect(result.notes?.[0].fix).toContain("SYS_PTRACE");
  });

  it("a socket that only systemd holds, since a connection would start its service", async () => {
    expect((await surveyed({ 1: { name: "systemd", parent: 0, listens: [8080] } }, mode)).ports).toEqual([]);
  });

  it("the agent and any other accelens", async () => {
    const { ports } = await surveyed(
      {
        [AGENT_PID]: { argv: ["node"], listens: [9101] },
        10: { argv: ["node", "/usr/bin/accelens", "serve"], listens: [9102] },
        11: { argv: ["node", "--max-semi-space-size=1", "dist/cli/main.js", "serve"], listens: [9103] },
      },
      mode,
    );
    expect(ports).toEqual([]);
  });

  it("but not a port that the user named", async () => {
    const node = { 10: { argv: vllm(), listens: [29500, 7000, 7001] }, 11: { hidden: true, listens: [7002] } };
    expect((await surveyed(node, { ...mode, ports: [29500, 7000, 7002] })).ports).toEqual([7000, 7002, 29500]);
  });
});

describe("ephemeral ports under all", () => {
  const job = (worker: object) => ({
    10: { listens: [40010] },
    11: { ...worker, parent: 10, listens: [40011, 7000] },
    12: { parent: 10, listens: [40012] },
    13: { parent: 11, listens: [40013] },
    20: { name: "sshd" },
    21: { parent: 20, listens: [40021] },
  });
  const holding = { devices: [{ at: 0, device: aDevice({ processes: [{ pid: 11 }] }) }] };
  const mapping = (file: string) => ({
    files: { maps: `${"7f00-7f01 r--p 0 0 0 /usr/lib/libc.so.6\n".repeat(4000)}7f r-xp 0 0 0 ${file}\n` },
  });

  it.each([
    ["holds an accelerator", {}, holding],
    ["has NCCL", mapping("/usr/lib/libnccl.so.2"), {}],
    ["has Gloo in PyTorch", mapping("/site-packages/torch/lib/libtorch_cpu.so"), {}],
    ["has MPI", mapping("/usr/lib/libmpi.so.40"), {}],
    ["has UCX", mapping("/usr/lib/libucp.so.0"), {}],
    ["is a rank", { env: { WORLD_SIZE: "8" } }, {}],
  ])("are spared for a process that %s, its launcher, siblings and children", async (_what, worker, facts) => {
    expect((await surveyed(job(worker), { all: true, facts })).ports).toEqual([7000, 40021]);
  });

  it("are tried when nothing points to a job, and spared when the libraries cannot be seen", async () => {
    expect((await surveyed(job({}), { all: true })).ports).toHaveLength(6);
    expect((await surveyed({ 10: { files: { maps: undefined }, listens: [40000] } }, { all: true })).ports).toEqual([]);
  });

  it("follow the node's own range", async () => {
    const node = aNode({ 10: { ...mapping("/lib/libnccl.so"), listens: [9500, 61000] } });
    node.write("sys/net/ipv4/ip_local_port_range", "9000\t65535\n");
    expect((await surveyor(node.root, { all: true })()).ports).toEqual([]);
  });
});

describe.each(MODES)("an engine's port in the ephemeral range, with %j", (mode) => {
  const nccl = { files: { maps: "7f r-xp 0 0 0 /usr/lib/libnccl.so.2\n" } };

  it("is read on the process whose flag names it, and spared on a worker that drew that number", async () => {
    const argv = vllm("--port", "45000");
    expect((await surveyed({ 10: { ...nccl, argv, listens: [45000] } }, mode)).ports).toEqual([45000]);
    expect((await surveyed({ 10: { argv }, 11: { ...nccl, parent: 10, listens: [45000] } }, mode)).ports).toEqual([]);
  });

  it("is spared when it is only a guess, and its process has a collective library", async () => {
    const node = aNode({ 10: { ...nccl, argv: vllm(), listens: [8000, 6880] } });
    node.write("sys/net/ipv4/ip_local_port_range", "1024\t65535\n");
    expect((await surveyor(node.root, mode)()).ports).toEqual([8000]);
  });
});

it("says that a Dynamo worker has no port for metrics, and nothing of its frontend", async () => {
  const frontend = { argv: python("-m", "dynamo.frontend"), listens: [8000, 41000] };
  const notesWith = async (listens: number[]) =>
    (await surveyed({ 10: frontend, 11: { argv: python("-m", "dynamo.vllm"), listens } })).result.notes;
  expect(await notesWith([41001])).toMatchObject([{ fix: expect.stringContaining("DYN_SYSTEM_PORT") }]);
  expect(await notesWith([41001, 8081])).toEqual([]);
});

it("never suggests naming an ephemeral port", async () => {
  expect((await surveyed({ 10: { listens: [40000] } })).on(40000).reason).not.toContain("--discover-ports");
});

it("knows an engine by a title that further arguments follow", async () => {
  expect((await surveyed({ 10: { argv: ["vllm serve m", "--port", "7000"], listens: [7000] } })).ports).toEqual([7000]);
});
