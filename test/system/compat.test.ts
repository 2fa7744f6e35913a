// The queries of lmd-top and of dcgm-exporter's dashboard, asked of a real Prometheus that scrapes a mixed node.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { DCGM_FIELDS } from "../../exporters/compat/dcgm-fields.ts";
import { DCGM_MODELS, simulateDcgm } from "../simulators/dcgm/index.ts";
import { holder, startKubelet } from "../simulators/kubelet/index.ts";
import { aCard, fakeFuriosa } from "../simulators/npu/furiosa.ts";
import { aDie, aMaxCard, fakeRebellions } from "../simulators/npu/rebellions.ts";
import { MODELS, simulateNvml, uuidOf } from "../simulators/nvml/index.ts";
import { serve } from "../support/command.ts";
import { eventually, ROOT } from "../support/processes.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { lacks } from "../support/tools.ts";

const GIB = 2 ** 30;
const CARD_WATTS = { nvidia: [600, 64, 150], rebellions: [50, 200], furiosa: [155, 38] };

async function startMixedNode() {
  const [h100Watts, t4Watts, a100Watts] = CARD_WATTS.nvidia;
  const nvml = simulateNvml([
    {
      ...MODELS.h100,
      powerWatts: h100Watts,
      utilizationPercent: 97,
      memoryPercent: 29,
      usedMiB: 70_000,
      temperature: 70,
      smMHz: 1980,
      lanes: { ...MODELS.h100.lanes, tensor: 61 },
    },
    { ...MODELS.t4, powerWatts: t4Watts, utilizationPercent: 1, memoryPercent: 7, usedMiB: 900, temperature: 50 },
    {
      ...MODELS.a100Mig,
      powerWatts: a100Watts,
      utilizationPercent: undefined,
      memoryPercent: undefined,
      temperature: 30,
    },
  ]);
  const instances = { 3: { tensor: 0.1 }, 4: { tensor: 0.2 }, 5: { tensor: 0.3 }, 6: { tensor: 0.4 } };
  const dcgm = simulateDcgm([
    "other",
    { ...DCGM_MODELS.t4, values: { tensor: 0.42 } },
    { ...DCGM_MODELS.a100, instances },
  ]);
  const rbln = fakeRebellions([aDie(0, { percent: 4.4 }), ...aMaxCard(1, 200), aDie(5, { status: "fault" })]);
  const furiosa = fakeFuriosa([
    aCard(0, { watts: 155 }),
    aCard(1, { watts: 38, celsius: 34.25, percents: Array(8).fill(0), usedBytes: 0 }),
  ]);
  const kubelet = await startKubelet([
    holder("train", [uuidOf(0)]),
    ...[0, 1, 2, 3].map((slice) => holder(`sliced-${slice}`, [`${uuidOf(1)}::${slice}`])),
    holder("atom", ["rbln0"], { resource: "rebellions.ai/ATOM" }),
    holder("rngd", [aCard(0).uuid], { resource: "furiosa.ai/rngd" }),
  ]);
  const sources = [
    ...nvml.args,
    ...dcgm.args,
    ...rbln.flags,
    ...furiosa.flags,
    "--pod-resources-socket",
    kubelet.socket,
  ];
  const agent = await serve([...sources, "--compat", "dcgm,dcgm-4.9,rbln,furiosa"], { env: { NODE_NAME: "node-7" } });
  return { agent, kubelet };
}

/** The scrape job that the migration page gives for lmd-top. */
function documentedJob(target: string) {
  const [, text] = /```yaml\n([^`]+)```/.exec(readFileSync(join(ROOT, "docs/migrating.md"), "utf8"))!;
  return { ...parse(text)[0], static_configs: [{ targets: [target] }] };
}

describe.skipIf(lacks("prometheus"))("a mixed node with --compat", () => {
  let node: Awaited<ReturnType<typeof startMixedNode>>;
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;

  beforeAll(async () => {
    node = await startMixedNode();
    prometheus = await startPrometheus([documentedJob(node.agent.address)]);
  });
  afterAll(async () => {
    await Promise.all([node.agent.stop(), prometheus.stop(), node.kubelet.stop()]);
  });

  /** Values in the order of the devices. A scrape that an overloaded machine delays leaves a gap, so this waits. */
  const expectValues = (query: string, expected: number[]) =>
    eventually(async () => {
      const order = ({ labels }) => `${labels.UUID ?? labels.uuid} ${labels.GPU_I_ID}`;
      const rows = (await prometheus.query(query)).sort((one, other) => (order(one) < order(other) ? -1 : 1));
      expect(rows.map(({ value }) => value)).toEqual(expected.map((value) => expect.closeTo(value, 6)));
    });
  const expectLabels = (query: string, expected: object) =>
    eventually(async () => expect(await prometheus.query(query)).toMatchObject([{ labels: expected }]));

  it.each([
    ["avg by (uuid,device,hostname) (furiosa_npu_core_utilization)", [60, 0]],
    ["max by (uuid) (furiosa_npu_hw_temperature)", [55.5, 34.25]],
    ["max by (uuid) (furiosa_npu_hw_power)", CARD_WATTS.furiosa],
    ["max by (uuid) (furiosa_npu_dram_usage)", [12 * GIB, 0]],
    ["max by (uuid) (furiosa_npu_dram_total)", [47.5 * GIB, 47.5 * GIB]],
    ["max by (uuid) (furiosa_npu_alive)", [1, 1]],
    // furiosa-smi prints nothing about throttling, and a 0 would claim that there is none.
    ["max by (uuid) (furiosa_npu_throttling_events_count)", []],
    ["RBLN_DEVICE_STATUS:UTILIZATION", [4.4, 25, 25, 25, 25]],
    ["RBLN_DEVICE_STATUS:TEMPERATURE", [40, 41, 42, 43, 44]],
    ["RBLN_DEVICE_STATUS:CARD_POWER", CARD_WATTS.rebellions],
    ["RBLN_DEVICE_STATUS:DRAM_USED", Array(5).fill(2 * GIB)],
    ["RBLN_DEVICE_STATUS:DRAM_TOTAL", Array(5).fill(16 * GIB)],
    ["RBLN_DEVICE_STATUS:HEALTH", [0, 0, 0, 0, 0, 1]],
    ["DCGM_FI_DEV_GPU_UTIL", [97, 1]],
    ["DCGM_FI_DEV_GPU_TEMP", [70, 50, 30]],
    ["DCGM_FI_DEV_MEMORY_TEMP", [48, 44]],
    ["DCGM_FI_DEV_POWER_USAGE", CARD_WATTS.nvidia],
    ["DCGM_FI_DEV_FB_USED", [70_000, 900, 12, 12, 12, 12]],
    ["DCGM_FI_DEV_FB_TOTAL", [81_559, 15_360, 19_968, 19_968, 19_968, 19_968]],
    ["DCGM_FI_DEV_MEM_COPY_UTIL", [29, 7]],
    ["DCGM_FI_DEV_SM_CLOCK", [1980, 585, 1275]],
  ])("lmd-top: %s", expectValues);

  it("lmd-top: energy rises by a thousand for each watt and second", () =>
    eventually(async () => {
      const [{ value }] = await prometheus.query('deriv(DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{gpu="0"}[1m])');
      expect(value / 1000 / 600).toBeCloseTo(1, 0);
    }));

  it.each([
    [
      'DCGM_FI_DEV_GPU_UTIL{gpu="0"}',
      { UUID: uuidOf(0), Hostname: "node-7", modelName: MODELS.h100.name, exported_pod: "train" },
    ],
    ['RBLN_DEVICE_STATUS:UTILIZATION{name="rbln0"}', { uuid: aDie(0).uuid, node: "node-7", exported_pod: "atom" }],
    ['furiosa_npu_alive{device="npu0"}', { uuid: aCard(0).uuid, hostname: "node-7", pod: "rngd", container: "main" }],
    ['DCGM_FI_DEV_POWER_USAGE{gpu="1",pod=""}', { namespace: "ml" }],
  ])("lmd-top: the labels of %s", expectLabels);

  it.each([
    ["DCGM_FI_DEV_GPU_TEMP$", [70, 50, 30]],
    ["avg(DCGM_FI_DEV_GPU_TEMP$)", [50]],
    ["DCGM_FI_DEV_POWER_USAGE$", CARD_WATTS.nvidia],
    ["sum(DCGM_FI_DEV_POWER_USAGE$)", [814]],
    ["DCGM_FI_DEV_SM_CLOCK$ * 1000000", [1980e6, 585e6, 1275e6]],
    ["DCGM_FI_DEV_GPU_UTIL$", [97, 1]],
    ["DCGM_FI_DEV_FB_USED$", [70_000, 900, 12, 12, 12, 12]],
    ["DCGM_FI_PROF_PIPE_TENSOR_ACTIVE$", [0.61, 0.42, 0.1, 0.2, 0.3, 0.4]],
  ])("dcgm-exporter's dashboard: %s", (query, expected) =>
    expectValues(query.replace("$", `{instance=~"${node.agent.address}", gpu=~"0|1|2"}`), expected),
  );

  it("dcgm-exporter's dashboard: its variables", async () => {
    const valuesOf = (label: string) => prometheus.api(`label/${label}/values`, { "match[]": "DCGM_FI_DEV_GPU_TEMP" });
    expect([await valuesOf("instance"), await valuesOf("gpu")]).toEqual([[node.agent.address], ["0", "1", "2"]]);
  });

  it("the node's power is the sum of its cards", () =>
    expectValues("sum(accel_power_watts)", [
      Object.values(CARD_WATTS)
        .flat()
        .reduce((sum, watts) => sum + watts),
    ]));

  it("each series that the migration table offers has the value of the name that it replaces", async () => {
    const notTheSameKind = /XID|EVENT_REASONS/;
    const fields = DCGM_FIELDS.flatMap(({ renamed }) =>
      renamed?.ours && !notTheSameKind.test(renamed.name) ? renamed : [],
    );
    const difference = ({ name, ours }) =>
      `abs(sum(${name}{gpu="0"}) - sum((accel_${ours}) and on (uuid) accel_device_up{device="gpu0"}))`;
    await eventually(async () => {
      const rows = await Promise.all(fields.map((field) => prometheus.query(difference(field))));
      expect(fields.filter((_, index) => rows[index][0]?.value > 1e-6)).toEqual([]);
      expect(rows.filter((found) => found.length > 0).length).toBeGreaterThan(40);
    });
  });

  it("no series is written twice", async () => {
    expect((await node.agent.metrics()).duplicates()).toEqual([]);
  });
});
