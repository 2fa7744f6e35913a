import { beforeAll, describe, expect, it } from "vitest";
import { createAccounting } from "../../agent/pipeline/accounting/index.ts";
import { ACCOUNT_FAMILIES } from "../../exporters/catalog/accounts.ts";
import { FirstScrapes } from "../../exporters/prometheus/first-scrape.ts";
import { createRenderer } from "../../exporters/prometheus/render.ts";
import { aDevice, aSnapshot } from "../support/builders.ts";
import { BOARDS, openDashboard, queriesOf } from "../support/dashboards.ts";
import { writeDemoFleet } from "../support/demo-fleet.ts";
import { recorder, startPrometheusWithHistory } from "../support/history.ts";
import { lacks } from "../support/tools.ts";

const HOUR = 3600;
const WEEK = 168 * HOUR;
const ROUND_SECONDS = 20;
const START_MS = aSnapshot().time;

/**
 * A week of two devices that a busy tenant holds. For ten minutes of each hour a new pod that runs nothing takes
 * `GPU-0` over, and shares `GPU-1`. The agent restarts once, and is scraped each minute, 40 s into each job.
 */
function aWeekOfScrapes() {
  const render = createRenderer(ACCOUNT_FAMILIES, "prometheus");
  const recorded = recorder();
  const workloads = [{ id: "tenant", namespace: "busy", pod: "tenant" }] as never;
  const working = { utilization: 0.9, processes: [{ pid: 1, workload: "tenant", utilization: 0.9 }] };
  const holds = (uuid: string, namespace: string, pod: string) => ({
    uuid,
    namespace,
    pod,
    container: "c",
    resource: "",
  });
  let account = createAccounting(ROUND_SECONDS * 1000);
  let firstScrapes = new FirstScrapes();
  for (let second = 0; second <= WEEK; second += ROUND_SECONDS) {
    if (second === WEEK - 5 * HOUR) {
      account = createAccounting(ROUND_SECONDS * 1000);
      firstScrapes = new FirstScrapes();
    }
    const hasJob = (time: number) => time % HOUR >= 1220 && time % HOUR < 1820;
    const job = `job-${Math.floor(second / HOUR)}`;
    const allocations = [holds("GPU-1", "busy", "tenant")];
    if (hasJob(second)) allocations.push(holds("GPU-0", "took-over", job), holds("GPU-1", "shared", job));
    else allocations.push(holds("GPU-0", "busy", "tenant"));
    // A reading covers the time since the one before it.
    const first = hasJob(second - ROUND_SECONDS) ? { utilization: 0, processes: [] } : working;
    const devices = [aDevice({ index: 0, ...first }), aDevice({ index: 1, ...working })];
    const at = second * 1000;
    const snapshot = aSnapshot({ at, devices, accounts: account({ devices, workloads, allocations }, at) });
    if (second % 60 !== 0) continue;
    recorded.scrape(render(firstScrapes.prepare(snapshot)).toString(), snapshot.time);
    firstScrapes.noteScrape("prometheus", snapshot);
  }
  return recorded.finish();
}

describe.skipIf(lacks("prometheus"))("on a Prometheus with a past", () => {
  describe("the Workloads dashboard", () => {
    let prometheus: Awaited<ReturnType<typeof startPrometheusWithHistory>>;
    beforeAll(async () => {
      prometheus = await startPrometheusWithHistory();
      await prometheus.write(aWeekOfScrapes());
    }, 180_000);

    it.each([24, 168])(
      "gives each team its own idle and allocated hours within a fiftieth, over %i hours",
      async (hours) => {
        const [wasted, allocated] = await Promise.all(
          queriesOf("workloads", "By team", { __range: `${hours}h` })
            .slice(0, 2)
            .map(async (query) => {
              const { result } = await prometheus.api("query", { query, time: `${START_MS / 1000 + WEEK}` });
              return Object.fromEntries(result.map(({ metric, value }) => [metric.team, Number(value[1])]));
            }),
        );
        const errors = [
          wasted["took-over"] / (hours / 6),
          wasted.shared / (hours / 12),
          allocated["took-over"] / (hours / 6),
          allocated.shared / (hours / 12),
          allocated.busy / (hours * 1.75),
        ].map((ratio) => Math.abs(ratio - 1));
        expect(Math.max(...errors)).toBeLessThan(0.02);
        expect(wasted.busy).toBe(0);
        expect(Object.keys(wasted)).toEqual(["took-over", "shared", "busy"]);
      },
    );
  });

  it("no panel draws more than 20 lines for 30 nodes", async () => {
    const prometheus = await startPrometheusWithHistory();
    const { end } = await writeDemoFleet(prometheus, 30, 120);
    for (const name of Object.keys(BOARDS)) {
      const panels = await openDashboard(prometheus, name, end, 60, name === "node" ? { instance: "node-9" } : {});
      const most = Math.max(...panels.filter(({ type }) => type === "timeseries").map(({ series }) => series));
      expect(most, name).toBeGreaterThan(5);
      expect(most, name).toBeLessThanOrEqual(20);
    }
  }, 180_000);
});
