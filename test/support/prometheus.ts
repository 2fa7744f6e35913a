import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, freePort, scratch, start } from "./processes.ts";
import { tool } from "./tools.ts";

export function scrapeJob(...targets: string[]) {
  return { job_name: "accelens", honor_labels: true, static_configs: [{ targets }] };
}

/** A real Prometheus that scrapes each second. Its first samples take about 6 s. */
export async function startPrometheus(jobs: object[], config: object = {}, flags: string[] = []) {
  const folder = scratch();
  const file = join(folder, "prometheus.yml");
  const global = { scrape_interval: "1s", scrape_timeout: "1s", evaluation_interval: "1s" };
  writeFileSync(file, JSON.stringify({ global, scrape_configs: jobs, ...config }));
  const address = `127.0.0.1:${await freePort()}`;
  const server = start(tool("prometheus"), [
    `--config.file=${file}`,
    `--storage.tsdb.path=${join(folder, "data")}`,
    `--web.listen-address=${address}`,
    ...flags,
  ]);
  const api = async (path: string, parameters: Record<string, string> = {}) => {
    const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`);
    const body: any = await response.json();
    if (body.status !== "success") throw new Error(`${JSON.stringify(parameters)}: ${body.error}`);
    return body.data;
  };
  const query = async (expression: string): Promise<{ labels: Record<string, string>; value: number }[]> =>
    (await api("query", { query: expression })).result.map((row) => ({
      labels: row.metric,
      value: Number(row.value[1]),
    }));
  await eventually(() => query("up"));
  return { ...server, url: `http://${address}`, api, query };
}
