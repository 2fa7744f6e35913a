import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { FINDING_KINDS } from "../../agent/model/finding.ts";
import { noFacts } from "../../agent/model/source.ts";
import { systemClock } from "../../common/clock.ts";
import { catalog } from "../../exporters/catalog/index.ts";
import { startServer } from "../../exporters/http/server.ts";
import { aDevice, anEngine, aSnapshot } from "../support/builders.ts";
import { serve } from "../support/command.ts";
import { eventually, freePort, ROOT, scratch, start } from "../support/processes.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { lacks, tool } from "../support/tools.ts";

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");
const BOARDS = Object.fromEntries(
  ["fleet", "node", "inference", "workloads"].map((name) => [name, JSON.parse(read(`dashboards/${name}.json`))]),
);
const panelsOf = (board) => board.panels.filter((panel) => panel.type !== "row");
const rulesOf = (file: string) => parse(read(`prometheus/rules/${file}`)).groups.flatMap((group) => group.rules);
const ALERTS = rulesOf("alerts.yml").filter((rule) => rule.alert);

/** What the Operator adds to a target of a ServiceMonitor. */
const OPERATOR = {
  namespace: "monitoring",
  pod: "accelens-x7k2p",
  container: "accelens",
  endpoint: "metrics",
  service: "accelens",
};

/** A node with round figures, on which everything that has an alert is wrong. */
function knownNode() {
  const at = systemClock.now();
  const seconds = at / 1000;
  const owner = { namespace: "team", pod: "llm-0", container: "main" };
  const gpu = (index, utilization, watts) =>
    aDevice({
      index,
      utilization,
      powerWatts: watts,
      memoryUsedBytes: 1e9,
      counters: { busySeconds: utilization * seconds },
    });
  return aSnapshot({
    at,
    devices: [gpu(0, 1, 500), { ...gpu(1, 0, 100), remappedRows: { failed: true } }, aDevice({ index: 2, up: false })],
    allocations: [0, 1].map((index) => ({ uuid: `GPU-${index}`, ...owner, resource: "nvidia.com/gpu" })),
    workloads: [
      {
        id: "w",
        name: "llm-0",
        kind: "pod",
        ...owner,
        shares: [{ uuid: "GPU-0", pids: [], memoryBytes: 1e9, activeSeconds: seconds, energyJoules: 500 * seconds }],
      },
    ],
    endpoints: [{ endpoint: "127.0.0.1:8000", url: "", origin: "configured", up: false, at }],
    engines: [
      anEngine({
        kvUsage: 0.9,
        requestsWaiting: 3,
        energyJoules: 500 * seconds,
        counters: { generatedTokens: 2000 * seconds },
      }),
    ],
    expectedDevices: { nvidia: 3 },
    findings: FINDING_KINDS.map((kind) => ({
      kind,
      severity: /absent|fabric|nvlink|port/.test(kind) ? "critical" : "warning",
      uuid: "GPU-0",
      device: "gpu0",
      summary: "",
      evidence: [],
      advice: "",
      since: 0,
    })),
    sources: [{ source: "dcgm", state: "failed" }],
  });
}

function substitute(query: string, instance: string) {
  const values = { instance, __rate_interval: "10s", __range: "10s", __interval: "1s", __interval_ms: "1000" };
  return query.replace(/\$\{?(\w+)\}?/g, (_, name) => values[name] ?? ".*");
}

it.each(Object.keys(BOARDS))("%s has a data source variable, and a unit and description on every panel", (name) => {
  const board = BOARDS[name];
  const variables = board.templating.list.map((variable) => variable.name);
  expect(variables[0]).toBe("datasource");
  expect(new Set(board.panels.map((panel) => panel.id)).size).toBe(board.panels.length);
  for (const panel of panelsOf(board)) {
    expect([panel.description, panel.fieldConfig.defaults.unit].every(Boolean), panel.title).toBe(true);
    expect(panel.datasource.uid).toMatch(/^\$\{datasource\}$/);
    expect(panel.fieldConfig.defaults.custom?.spanNulls).toBeFalsy();
    if (panel.type === "table")
      expect(panel.fieldConfig.overrides[0].properties).toEqual([{ id: "unit", value: "string" }]);
    expect(panel.gridPos.x + panel.gridPos.w, panel.title).toBeLessThanOrEqual(24);
    for (const [, used] of JSON.stringify(panel.targets).matchAll(/\$([a-z]\w+)/g)) expect(variables).toContain(used);
  }
});

it.skipIf(lacks("promtool"))("a pod that has just been given an idle device is no idle allocation", () => {
  const [{ expr }] = panelsOf(BOARDS.fleet).find(({ title }) => title === "Idle allocations by pod").targets;
  const labels = '{instance="n", uuid="u", pod="old"}';
  const test = {
    interval: "1m",
    input_series: [
      { series: 'accel_utilization_ratio{instance="n", uuid="u"}', values: "0x20" },
      { series: `accel_allocation_info${labels}`, values: "1x20" },
      { series: 'accel_allocation_info{instance="n", uuid="u", pod="new"}', values: "_x18 1x2" },
    ],
    promql_expr_test: [{ expr: substitute(expr, "n"), eval_time: "20m", exp_samples: [{ labels, value: 1 }] }],
  };
  const file = join(scratch(), "test.yml");
  writeFileSync(file, JSON.stringify({ tests: [test] }));
  expect(execFileSync(tool("promtool"), ["test", "rules", file], { encoding: "utf8" })).toContain("SUCCESS");
});

describe.skipIf(lacks("prometheus"))("on a real Prometheus", () => {
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  let known: Awaited<ReturnType<typeof startServer>>;

  beforeAll(async () => {
    const demo = await serve(["--demo", "8", "--demo-vendors", "nvidia,rebellions,furiosa"]);
    let snapshot = knownNode();
    const listeners: ((published: typeof snapshot) => void)[] = [];
    setInterval(() => {
      snapshot = knownNode();
      for (const listener of listeners) listener(snapshot);
    }, 20).unref();
    const subscribe = (listener) => listeners.push(listener);
    const agent: any = { snapshot: () => snapshot, facts: noFacts, ready: () => true, subscribe };
    known = await startServer(agent, catalog({ perProcess: false }), { host: "127.0.0.1", port: 0 });
    const job = (style: string, labels: object) => ({
      ...parse(read("prometheus/scrape/static.yml")).scrape_configs[0],
      job_name: `accelens-${style}`,
      static_configs: Object.entries({ demo: demo.address, known: new URL(known.url).host }).map(([name, address]) => ({
        targets: [address],
        labels: { ...labels, instance: `${style}-${name}` },
      })),
    });
    const gone = { job_name: "accelens", static_configs: [{ targets: [`127.0.0.1:${await freePort()}`] }] };
    prometheus = await startPrometheus([job("plain", {}), job("operator", OPERATOR), gone], {
      rule_files: [join(ROOT, "prometheus/rules/*.yml")],
    });
  });
  afterAll(() => known.close());

  const hasData = (query: string) =>
    eventually(async () => {
      const values = (await prometheus.query(query)).map(({ value }) => value);
      expect(values.length > 0 && values.every(Number.isFinite), `${query} gave [${values}]`).toBe(true);
    });

  describe.each(["plain", "operator"])("with %s labels", (style) => {
    it.each(Object.keys(BOARDS))("every panel and variable of %s has data", async (name) => {
      for (const { expr } of panelsOf(BOARDS[name]).flatMap((panel) => panel.targets))
        await hasData(substitute(expr, `${style}-.*`));
      for (const { query } of BOARDS[name].templating.list.slice(1)) {
        const [, selector, label] = /^label_values\((.*), (\w+)\)$/.exec(substitute(query, `${style}-.*`))!;
        const values = await prometheus.api(`label/${label}/values`, { "match[]": selector });
        expect(values.length, query).toBeGreaterThan(0);
        expect(values).not.toContain(OPERATOR[label]);
      }
    });

    it.each([
      ["fleet", "Devices", 3],
      ["fleet", "Devices down", 1],
      ["fleet", "Problems", FINDING_KINDS.length],
      ["fleet", "Utilization", 0.5],
      ["fleet", "Power", 600],
      ["fleet", "Idle allocations", 1],
      ["node", "Devices up", 2],
      ["node", "Memory used", 2e9],
      ["inference", "Generated tokens/s", 2000],
      ["inference", "Joules per token", 0.25],
      ["inference", "Fullest KV cache", 0.9],
      ["inference", "Waiting", 3],
      ["workloads", "Allocated now", 2],
      ["workloads", "Allocated device hours", 20 / 3600],
      ["workloads", "Busy device hours", 10 / 3600],
      ["workloads", "Wasted device hours", 10 / 3600],
      ["workloads", "Energy", 5000 / 3600],
    ])("%s: %s is %d", async (name, title, expected) => {
      const [{ expr }] = panelsOf(BOARDS[name]).find((panel) => panel.title === title && panel.type === "stat").targets;
      await eventually(async () => {
        const rows = await prometheus.query(substitute(expr, `${style}-known`));
        expect(rows.map(({ value }) => value / expected)).toEqual([expect.closeTo(1, 1)]);
      });
    });
  });

  it("every rule has data", async () => {
    for (const { record } of rulesOf("recording.yml")) await hasData(record);
    for (const { alert } of ALERTS) await hasData(`ALERTS{alertname="${alert}"}`);
  });
});

describe.skipIf(lacks("promtool", "prometheus-upstream/bin/prometheus", "docker-compose"))("prometheus/", () => {
  const files = (folder: string) =>
    readdirSync(join(ROOT, "prometheus", folder)).map((file) => join(ROOT, "prometheus", folder, file));
  const output = (name: string, ...args: string[]) => execFileSync(tool(name), args, { encoding: "utf8" });

  it("passes its rule tests", () => {
    expect(output("promtool", "test", "rules", ...files("tests")).match(/SUCCESS/g)).toHaveLength(
      files("tests").length,
    );
  });

  it("has for each alert a runbook section, a case that fires and one that does not", () => {
    const cases = parse(read("prometheus/tests/alerts.yml")).tests.flatMap((test) => test.alert_rule_test);
    for (const { alert, annotations } of ALERTS) {
      expect(annotations.runbook_url).toBe(`docs/alerts.md#${alert.toLowerCase()}`);
      expect(read("docs/alerts.md")).toContain(`\n## ${alert}\n`);
      expect(cases.filter((one) => one.alertname === alert).map((one) => one.exp_alerts.length)).toEqual([1, 0]);
    }
  });

  // Debian's promtool lacks Kubernetes discovery, and the upstream build comes without promtool.
  it.each(files("scrape"))("has a scrape config that Prometheus loads: %s", async (file) => {
    const copy = join(scratch(), "prometheus.yml");
    const apiServer = `      - role: pod\n        api_server: http://127.0.0.1:${await freePort()}\n`;
    writeFileSync(
      copy,
      readFileSync(file, "utf8")
        .replace(/^ {6}- role: pod\n/m, apiServer)
        .replaceAll(":9430", `:${await freePort()}`),
    );
    const flags = [`--config.file=${copy}`, `--storage.tsdb.path=${scratch()}`, "--web.listen-address=127.0.0.1:0"];
    const server = start(tool("prometheus-upstream/bin/prometheus"), flags);
    await eventually(() => expect(server.output.stderr).toContain("Completed loading of configuration file"));
    await server.stop("SIGKILL");
  });

  it("has a valid compose file whose mounts exist", () => {
    const { services } = parse(output("docker-compose", "-f", join(ROOT, "prometheus/compose.yaml"), "config"));
    const mounts = Object.values<any>(services)
      .flatMap((service) => service.volumes ?? [])
      .filter(({ type }) => type === "bind");
    expect(mounts).toHaveLength(5);
    for (const { source } of mounts) expect(existsSync(source), source).toBe(true);
  });
});
