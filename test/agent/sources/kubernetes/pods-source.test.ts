import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it, type TestContext } from "vitest";
import { noFacts } from "../../../../agent/model/source.ts";
import { MAX_PODS, PodStore } from "../../../../agent/sources/kubernetes/pod-store.ts";
import { podsSource } from "../../../../agent/sources/kubernetes/pods-source.ts";
import { apiPod, startApiServer } from "../../../simulators/kubelet/api-server.ts";
import { addPodLogs } from "../../../simulators/kubelet/index.ts";
import { aContext, fakeClock } from "../../../support/builders.ts";
import { eventually, scratch } from "../../../support/processes.ts";

const [ID, OTHER_ID] = ["ab".repeat(32), "cd".repeat(32)];

async function sourceWith({ onTestFinished }: TestContext, flags = {}, env = {}) {
  const [root, credentials, clock] = [scratch(), scratch(), fakeClock()];
  writeFileSync(join(credentials, "token"), "secret-token");
  const context = aContext({ "pod-log-root": root, "kube-credentials": credentials, ...flags }, clock);
  const source = await podsSource(context, env);
  onTestFinished(() => source.close?.());
  return { root, clock, sample: async () => source.sample(noFacts()) };
}

async function watching(test: TestContext, pods: object[], refusal?: number) {
  const api = await startApiServer(pods);
  api.refusal = refusal;
  test.onTestFinished(api.stop);
  const source = await sourceWith(test, { "kube-api": api.url }, { NODE_NAME: "node-1" });
  const shows = (state: string, names: string[]) =>
    eventually(async () => {
      const result = await source.sample();
      test.expect([result.state, result.facts?.pods?.map((pod) => pod.name)]).toEqual([state, names]);
      if (state === "ok") test.expect(api.watching()).toBe(true);
      return result;
    });
  return { api, shows, ...source };
}

describe.concurrent("pods from the log folders", () => {
  it("is absent off Kubernetes, even beside another program's containers folder", async (test) => {
    const { root, sample } = await sourceWith(test);
    test.expect((await sample()).state).toBe("absent");
    mkdirSync(join(root, "containers/httpd"), { recursive: true });
    test.expect((await sample()).state).toBe("absent");
  });

  it("names pods and containers, and follows their removal", async (test) => {
    const { root, sample } = await sourceWith(test);
    addPodLogs(root, { name: "llm-0", uid: "u-1", container: "model-server", id: ID });
    const remove = addPodLogs(root, { name: "job", uid: "u-2", id: OTHER_ID });
    const { pods } = (await sample()).facts!;
    const llm = { namespace: "ml", name: "llm-0", uid: "u-1", containers: [{ name: "model-server", id: ID }] };
    test.expect(pods).toEqual([test.expect.objectContaining({ name: "job" }), llm]);
    test.expect((await sample()).facts!.pods).toBe(pods);
    remove();
    test.expect((await sample()).facts!.pods).toEqual([llm]);
  });

  it("needs only the links, also when a long name cuts them short", async (test) => {
    const { root, sample } = await sourceWith(test);
    const name = "n".repeat(210);
    addPodLogs(root, { name, uid: "u-1", id: ID });
    rmSync(join(root, "pods"), { recursive: true });
    // 251 bytes, less the name and `_ml_main-`.
    const containers = [{ name: "main", id: ID.slice(0, 251 - 210 - 9) }];
    test.expect((await sample()).facts!.pods).toEqual([{ namespace: "ml", name, uid: "u-1", containers }]);
  });

  it("matches plain files to pod folders by name", async (test) => {
    const { root, sample } = await sourceWith(test);
    for (const folder of ["pods/ml_p_u-1", "pods/other_p_u-2", "containers"])
      mkdirSync(join(root, folder), { recursive: true });
    writeFileSync(join(root, `containers/p_ml_main-${ID}.log`), "");
    test.expect((await sample()).facts!.pods!.map((pod) => pod.containers)).toEqual([[{ name: "main", id: ID }], []]);
  });

  it("names a pod from plain files alone", async (test) => {
    const { root, sample } = await sourceWith(test);
    mkdirSync(join(root, "containers"));
    writeFileSync(join(root, `containers/p_ml_main-${ID}.log`), "");
    test.expect((await sample()).facts!.pods).toMatchObject([{ namespace: "ml", name: "p", containers: [{ id: ID }] }]);
  });

  it("says what the watch lacks, and then contacts no server", async (test) => {
    const cluster = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: "1" };
    test
      .expect(await (await sourceWith(test, {}, cluster)).sample())
      .toMatchObject({ state: "absent", fix: "set NODE_NAME to the pod's spec.nodeName" });
    const tokenless = await sourceWith(test, { "kube-credentials": scratch() }, { ...cluster, NODE_NAME: "n" });
    test.expect((await tokenless.sample()).fix).toMatch(/service account token/);
    await test.expect(sourceWith(test, { "kube-api": "http://127.0.0.1:1" })).rejects.toThrow(/NODE_NAME/);
  });
});

describe.concurrent("pods from the API server", () => {
  it("lists this node's pods page by page, and sends no token in the clear", async (test) => {
    const names = Array.from({ length: 250 }, (_, n) => `p${n}`);
    const { api, shows } = await watching(
      test,
      names.map((name) => apiPod(name)),
    );
    await shows("ok", names);
    test.expect(api.requests.map((one) => one.continue ?? one.resourceVersion)).toEqual(["0", "100", "200", "100"]);
    for (const one of api.requests)
      test.expect([one.fieldSelector, one.authorization]).toEqual(["spec.nodeName=node-1", undefined]);
  });

  it("follows changes, and keeps the array through those that do not matter", async (test) => {
    const { api, shows } = await watching(test, [apiPod("a")]);
    const before = await shows("ok", ["a"]);
    api.send("MODIFIED", apiPod("a", { status: { message: "noise" } }));
    api.send("BOOKMARK", {});
    api.write('{"type":"ERROR","object":{"code":500}}\n');
    api.refusal = 500;
    test.expect((await shows("degraded", ["a"])).facts!.pods).toBe(before.facts!.pods);
    api.refusal = undefined;
    await shows("ok", ["a"]);
    api.send("ADDED", apiPod("b"));
    api.send("DELETED", apiPod("a"));
    await shows("ok", ["b"]);
  });

  it("merges both into one pod, and hides the folder of an earlier pod of that name", async (test) => {
    const { root, shows } = await watching(test, [apiPod("a", { status: { podIP: "10.0.0.5" } })]);
    addPodLogs(root, { name: "a", uid: "uid-a", id: ID });
    addPodLogs(root, { name: "a", uid: "earlier", id: OTHER_ID });
    addPodLogs(root, { name: "static", uid: "hash", id: "ef".repeat(32) });
    const [merged] = (await shows("ok", ["a", "static"])).facts!.pods!;
    test
      .expect(merged)
      .toMatchObject({ uid: "uid-a", addresses: ["10.0.0.5"], containers: [{ name: "main", id: ID }] });
  });

  it("resumes a dropped watch where it was, without a new list", async (test) => {
    const { api, shows } = await watching(test, []);
    await shows("ok", []);
    api.send("ADDED", apiPod("a"));
    await shows("ok", ["a"]);
    api.write('{"type":"DELETED","obj');
    api.dropWatches();
    await shows("ok", ["a"]);
    test.expect(api.requests.map((one) => [one.watch, one.resourceVersion])).toEqual([
      [undefined, "0"],
      ["1", "100"],
      ["1", "101"],
    ]);
  });

  it.for([
    ["410", '{"type":"ERROR","object":{"kind":"Status","code":410}}\n'],
    ["a malformed line", "<html>\n"],
    ["an endless line", "x".repeat(9 << 20)],
  ])("lists again after %s", async ([, text], test) => {
    const { api, shows } = await watching(test, [apiPod("gone")]);
    await shows("ok", ["gone"]);
    api.pods = [apiPod("new")];
    api.write(text);
    await shows("ok", ["new"]);
  });

  it("says what a refusal needs, falls back on the log folders, and recovers", async (test) => {
    const { api, root, shows } = await watching(test, [apiPod("a")], 403);
    const refused = await shows("failed", []);
    test.expect(`${refused.detail}; ${refused.fix}`).toMatch(/403 Forbidden; grant list and watch on pods/);
    addPodLogs(root, { name: "a", uid: "uid-a", id: ID });
    await shows("degraded", ["a"]);
    api.refusal = undefined;
    await shows("ok", ["a"]);
  });

  it("forgets its pods a minute after the server has gone", async (test) => {
    const { api, clock, shows } = await watching(test, [apiPod("a")]);
    await shows("ok", ["a"]);
    api.stop();
    await shows("degraded", ["a"]);
    clock.advance(60_001);
    await shows("failed", []);
  });

  it("holds nothing of 5,000 pods that came and went", async (test) => {
    const { api, shows } = await watching(test, []);
    await shows("ok", []);
    for (let n = 0; n < 5000; n++) for (const type of ["ADDED", "DELETED"]) api.send(type, apiPod(`p${n}`));
    api.send("ADDED", apiPod("last"));
    test.expect((await shows("ok", ["last"])).notes).toEqual([]);
  });

  it("at its limit drops finished pods first, and then says so", ({ expect }) => {
    const store = new PodStore();
    const put = (uid: string, finished?: boolean) =>
      store.put({ namespace: "n", name: uid, uid, containers: [], finished });
    put("done", true);
    for (let n = 0; n < MAX_PODS; n++) put(`p${n}`);
    expect([store.list().length, store.list()[0].uid, store.overflowed]).toEqual([MAX_PODS, "p0", false]);
    put("one more");
    expect([store.list().length, store.overflowed]).toEqual([MAX_PODS, true]);
  });
});
