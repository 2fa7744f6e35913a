import { describe, expect, it } from "vitest";
import { aNode, socketRow, surveyed, surveyor, words } from "../../../../support/discovery.ts";
import { containerId, podCgroup, podUid, procTree } from "../../../../support/proc-tree.ts";

const vllm = (...args: string[]) => ["vllm", "serve", "model", ...args];
const inPod = (seed: number) => ({ cgroup: podCgroup(podUid(seed), containerId(seed)), network: `10.244.0.${seed}` });
const aPod = (seed: number, fields = {}) => ({
  namespace: "serving",
  name: `pod-${seed}`,
  uid: podUid(seed),
  containers: [],
  addresses: [`10.244.0.${seed}`],
  ...fields,
});

describe("addresses", () => {
  it("reads IPv4, IPv6 and mapped listeners of the agent's namespace", async () => {
    const mapped = "0000:0000:0000:0000:0000:ffff:7f00:0001";
    const listens = [
      9101,
      ":::9102",
      "::1:9103",
      "127.0.0.2:9104",
      `${mapped}:9105`,
      "fd00:0000:0000:0000:0000:0000:0000:0007:9106",
    ];
    const { entries } = await surveyed({ 10: { listens } });
    expect(Object.fromEntries(entries.map(({ listener, route }) => [listener.port, route?.hosts]))).toEqual({
      9101: ["127.0.0.1"],
      9102: ["127.0.0.1", "::1"],
      9103: ["::1"],
      9104: ["127.0.0.2"],
      9105: ["127.0.0.1"],
      9106: ["fd00::7"],
    });
  });

  it("reads a server on both IP versions once, and never uses an address that leads to another socket", async () => {
    expect((await surveyed({ 10: { listens: [9100, ":::9100"] } })).targets).toEqual(["127.0.0.1:9100/metrics"]);
    const { targets } = await surveyed({
      10: { argv: vllm("--port", "7000"), listens: [9100] },
      11: { listens: [":::9100"] },
    });
    expect(targets).toEqual(["::1:9100/metrics"]);
  });

  it("reaches a pod and a container at their own addresses, and their loopback never", async () => {
    const { targets, on } = await surveyed(
      {
        10: { ...inPod(5), argv: vllm(), listens: [8000] },
        11: { ...inPod(6), argv: vllm("--port", "7001"), listens: ["127.0.0.1:7001"] },
        12: { network: "172.17.0.2", argv: vllm(), listens: [8000] },
        13: { ...inPod(7), argv: vllm(), listens: [8000] },
      },
      { facts: { pods: [aPod(5), aPod(6)] } },
    );
    expect(targets).toEqual(["10.244.0.5:8000/metrics", "10.244.0.7:8000/metrics", "172.17.0.2:8000/metrics"]);
    expect(on(7001).reason).toContain("loopback of another network namespace");
    expect(on(8000).pod?.name).toBe("pod-5");
  });

  it("reaches the host's namespace from a pod", async () => {
    const onHost = { network: "192.168.1.20" };
    const node = aNode({ 1: { ...onHost, parent: 0 }, 10: { ...onHost, argv: vllm(), listens: [8000] } });
    const subnet = `${words("192.168.1.0")}\t00000000\t0001\t0\t0\t0\t${words("255.255.255.0")}`;
    node.write("10/net/route", `Iface\neth0\t${subnet}\t0\t0\t0\n`);
    expect((await surveyor(node.root)()).targets).toEqual(["192.168.1.20:8000/metrics"]);
  });

  it("leaves alone an address that could lead off the node or to something else", async () => {
    const { targets } = await surveyed({
      10: { network: "10.0.2.100", argv: vllm(), listens: [8000] },
      11: { network: "172.17.0.1 copied", argv: vllm(), listens: [8000] },
      12: { network: "172.17.0.9 one", argv: vllm(), listens: [8000] },
      13: { network: "172.17.0.9 two" },
    });
    expect(targets).toEqual([]);
  });
});

describe("pods", () => {
  it("takes a declared port and path as a reason, for that pod only and never for a rendezvous", async () => {
    const metricsPorts = [{ port: 7000, path: "/stats" }, { port: 29500 }];
    const { targets } = await surveyed(
      { 10: { ...inPod(5), listens: [7000, 7001, 29500] }, 11: { ...inPod(6), listens: [7000] } },
      { facts: { pods: [aPod(5, { metricsPorts }), aPod(6)] } },
    );
    expect(targets).toEqual(["10.244.0.5:7000/stats"]);
  });

  it("takes up a declaration that arrives after the listener", async () => {
    const pass = surveyor(aNode({ 10: { ...inPod(5), listens: [7000] } }).root);
    expect((await pass()).ports).toEqual([]);
    expect((await pass({ pods: [aPod(5, { metricsPorts: [{ port: 7000 }] })] })).ports).toEqual([7000]);
  });
});

it("spares a declared port whose process cannot be seen, for an unseen variable may make it a rendezvous", async () => {
  const node = { 10: { ...inPod(5), hidden: true, listens: [23456] } };
  const pods = [aPod(5, { metricsPorts: [{ port: 23456 }] })];
  expect((await surveyed(node, { facts: { pods } })).ports).toEqual([]);
});

it("reads a copy of /proc that has no self, stat or namespace links", async () => {
  const files = { stat: undefined, "net/tcp": socketRow("127.0.0.1", 7000, 77) };
  const { root } = procTree({ 10: { argv: vllm("--port", "7000"), files, links: { "fd/3": "socket:[77]" } } });
  expect((await surveyor(root)()).targets).toEqual(["127.0.0.1:7000/metrics"]);
});

it.each([
  [[], undefined],
  [["--kv-transfer-config", '{"kv_connector":"NixlConnector","kv_role":"kv_both"}'], "unclear"],
  [["--disaggregation-mode", "null"], "both"],
])("takes from the flags %j the role %s", async (flags, role) => {
  const { on } = await surveyed({ 10: { argv: vllm(...flags), listens: [8000] } });
  expect(on(8000).listener.owner?.role).toBe(role);
});

describe("published container ports", () => {
  const proxy = (address: string, port: number, to: number) => ({
    argv: ["/usr/bin/docker-proxy", "-proto", "tcp", "-container-ip", "172.17.0.2", "-container-port", `${to}`],
    listens: [`${address}:${port}`],
  });
  const proxies = (to: number) => ({ 10: proxy("0.0.0.0", 8080, to), 11: proxy("::", 8080, to) });

  it.each([
    ["an engine", { argv: vllm(), listens: [8000] }, 8000, ["172.17.0.2:8000/metrics"]],
    ["any program", { listens: [5000] }, 5000, ["172.17.0.2:5000/metrics"]],
    ["a rendezvous", { env: { MASTER_PORT: "5000" }, listens: [5000] }, 5000, []],
    ["an engine that is loading", { argv: vllm() }, 8000, []],
  ])("in front of %s", async (_what, behind, port, expected) => {
    const node = { ...proxies(port), 19: {}, 20: { ...behind, parent: 19, network: "172.17.0.2" } };
    expect((await surveyed(node)).targets).toEqual(expected);
  });
});

describe("llm-d's sidecar", () => {
  const sidecar = (...flags: string[]) => ({ ...inPod(5), argv: ["/app/pd-sidecar", ...flags], listens: [8000] });
  const engine = (port: number, host = "0.0.0.0") => ({
    ...inPod(5),
    argv: vllm("--port", `${port}`),
    listens: [`${host}:${port}`],
  });

  it.each([
    [["--port=8000", "--vllm-port=8200"], 8200],
    [["--model-server-port", "8200", "--secure-proxy=false"], 8200],
    [[], 8001],
  ])("with %j is left alone, and its engine is read on %i", async (flags, port) => {
    expect((await surveyed({ 10: sidecar(...flags), 11: engine(port) })).ports).toEqual([port]);
  });

  it("is left alone on each data-parallel rank's port, and while its engine does not listen", async () => {
    const ranks = { ...sidecar("--vllm-port=8200", "--data-parallel-size=2"), listens: [8000, 8001] };
    expect((await surveyed({ 10: ranks, 11: engine(8200) })).ports).toEqual([8200]);
  });

  it("is asked for an engine on the pod's loopback", async () => {
    const { ports, on } = await surveyed({ 10: sidecar("--vllm-port=8200"), 11: engine(8200, "127.0.0.1") });
    expect([ports, on(8000).contact?.tls, on(8000).behind?.listener.owner?.pid]).toEqual([[8000], true, 11]);
  });

  it("and so is any proxy beside such an engine, also at NIM's path", async () => {
    const { on } = await surveyed({
      10: { ...inPod(5), argv: ["nginx"], listens: [8000] },
      11: engine(8001, "127.0.0.1"),
    });
    expect([on(8000).contact?.otherPaths, on(8000).behind?.listener.owner?.pid]).toEqual([["/v1/metrics"], 11]);
  });
});

describe("a node on which nothing changes", () => {
  it("keeps its survey, and a listener that the socket counts hide is found by the third pass", async () => {
    const node = aNode({ 10: { listens: [9100] }, 11: {} });
    node.write("10/net/sockstat", "TCP: inuse 2 orphan 0\n");
    const pass = surveyor(node.root);
    await pass();
    const { entries } = await pass();
    node.add(11, { listens: [9101] });
    expect((await pass()).entries).toBe(entries);
    await pass();
    expect((await pass()).ports).toEqual([9100, 9101]);
  });
});

describe("owners", () => {
  it("gives a shared socket to the topmost process that holds it, but not to systemd", async () => {
    const listens = ["8000#77"];
    const { on } = await surveyed({
      1: { name: "systemd", parent: 0, listens },
      10: { argv: vllm(), listens },
      11: { argv: ["VLLM::APIServer_0"], parent: 10, listens },
    });
    expect(on(8000).listener.owner?.pid).toBe(10);
  });

  it("follows processes as they come and go", async () => {
    const node = aNode();
    const pass = surveyor(node.root);
    expect((await pass()).ports).toEqual([]);
    node.add(10, { argv: vllm("--port", "7000"), listens: [7000] });
    expect((await pass()).ports).toEqual([7000]);
    node.remove(10);
    node.add(10, { argv: ["python3", "train.py"], startTime: 2000, listens: [7000] });
    expect((await pass()).ports).toEqual([]);
    node.remove(10);
    expect((await pass()).entries).toEqual([]);
  });

  it("finds a pod's new listener within two passes", async () => {
    const node = aNode({ 10: { ...inPod(5), argv: vllm() } });
    const pass = surveyor(node.root);
    await pass();
    node.add(10, { ...inPod(5), argv: vllm(), listens: [8000] });
    await pass();
    expect((await pass()).ports).toEqual([8000]);
  });

  it("notices at once that a pod's socket has closed, though its counts stay the same", async () => {
    const node = aNode({ 10: { ...inPod(5), listens: [9100] } });
    node.write("10/net/sockstat", "TCP: inuse 1 orphan 0\n");
    const pass = surveyor(node.root);
    expect((await pass()).ports).toEqual([9100]);
    node.add(10, { ...inPod(5), listens: [9101] });
    expect([(await pass()).ports, (await pass()).ports]).toEqual([[], [9101]]);
  });

  it("keeps nothing of a command line or an environment", async () => {
    const argv = vllm("--api-key", "sk-on-the-line", "--kv-transfer-config", '{"kv_role":"kv_producer"}');
    const node = { 10: { name: "app --key=sk-on", argv, env: { HF_TOKEN: "sk-in-the-env" }, listens: [8000] } };
    const { entries, result, on } = await surveyed(node);
    expect(JSON.stringify([entries, result])).not.toMatch(/sk-[oi]n/);
    expect(on(8000).listener.owner?.role).toBe("prefill");
  });

  it("says so when the proc root cannot be read", async () => {
    const { result } = await surveyor("/nonexistent")();
    expect(result).toMatchObject({ state: "failed", fix: expect.stringContaining("--proc-root") });
  });
});
