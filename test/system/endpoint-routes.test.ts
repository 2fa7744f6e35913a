import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { combine } from "../../exporters/prometheus/endpoints/combine.ts";
import { serveEngine } from "../simulators/engine/index.ts";
import { serve } from "../support/command.ts";
import { messyBody, samplesOf } from "../support/messy-body.ts";
import { eventually, scratch } from "../support/processes.ts";
import { scrapeJob, startPrometheus } from "../support/prometheus.ts";
import { lacks, tool } from "../support/tools.ts";

/** promtool exits 1 for syntax, and 3 for names, which are the endpoints' own. */
function syntaxError(input: string | Buffer) {
  const { status, stderr } = spawnSync(tool("promtool"), ["check", "metrics"], { input, encoding: "utf8" });
  return status === 0 || status === 3 ? undefined : stderr;
}

describe.skipIf(lacks("prometheus", "promtool"))("all of a node's endpoints on one port", () => {
  it("are read by a real Prometheus, together and as discovered targets", async ({ onTestFinished }) => {
    const bodies = [
      '# TYPE wait histogram\nwait_bucket{le="inf"} 2\nwait_count 2\n# TYPE frames counter\nframes_total{endpoint="in"} 5\n# EOF\n',
      "# TYPE wait_count gauge\nwait_count inf\n# TYPE frames_total gauge\nframes_total 6\nframes_total 7\nno series\n",
      undefined,
    ];
    const servers = await Promise.all(bodies.map((body) => serveEngine({ body })));
    onTestFinished(async () => void (await Promise.all(servers.map((server) => server.stop()))));
    const token = join(scratch(), "token");
    writeFileSync(token, "secret");
    const named = servers.flatMap(({ url }) => ["--endpoint", url]);
    const agent = await serve([...named, "--endpoint-token-file", `${servers[1].address}=${token}`]);
    const prometheus = await startPrometheus([
      { ...scrapeJob(agent.address), job_name: "together", metrics_path: "/metrics/endpoints" },
      { job_name: "apart", http_sd_configs: [{ url: `${agent.url}/api/v1/targets`, refresh_interval: "1s" }] },
    ]);

    const byEndpoint = async (query: string) =>
      Object.fromEntries((await prometheus.query(query)).map(({ labels, value }) => [labels.endpoint, value]));
    const [first, second, engine] = servers.map(({ address }) => address);
    await eventually(async () => {
      for (const job of ["together", "apart"]) {
        expect(await byEndpoint(`frames_total{job="${job}"}`)).toEqual({ [first]: 5, [second]: 6 });
        expect(await byEndpoint(`frames_total{job="${job}",exported_endpoint="in"}`)).toEqual({ [first]: 5 });
        expect(await byEndpoint(`vllm:kv_cache_usage_perc{job="${job}"}`)).toEqual({ [engine]: 0.25 });
      }
      expect(await prometheus.query('frames_total{job="apart"}')).toContainEqual({
        labels: expect.objectContaining({ endpoint: second, instance: agent.address }),
        value: 6,
      });
    });
    expect(syntaxError(await agent.get("/metrics/endpoints"))).toBeUndefined();

    servers[1].set({ fault: "loading" });
    await eventually(async () =>
      expect(await byEndpoint('up{job="apart"}')).toEqual({ [first]: 1, [second]: 0, [engine]: 1 }),
    );
  });

  it("pass promtool whatever they print", async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(messyBody, { minLength: 1, maxLength: 3 }), async (bodies) => {
        expect(syntaxError(await combine(samplesOf(bodies), true))).toBeUndefined();
      }),
    );
  });
});
