import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { run, serve } from "../support/command.ts";
import { eventually, freePort, ROOT } from "../support/processes.ts";
import { scrapeJob, startPrometheus } from "../support/prometheus.ts";
import { nodeFiles, xidText } from "../support/sick-node.ts";

it("a fatal XID's alert fires without a break through a killed agent, until the node reboots", async () => {
  const node = nodeFiles();
  const address = `127.0.0.1:${await freePort()}`;
  const args = [...node.args, ...simulateNvml(["h100", "h100"]).args, "--listen", address];
  const rules = { rule_files: [join(ROOT, "prometheus/rules/alerts.yml")] };
  const [first, prometheus] = await Promise.all([serve(args), startPrometheus([scrapeJob(address)], rules)]);
  const firing = async () =>
    (await prometheus.api("alerts")).alerts.filter(({ labels }) => labels.alertname === "AcceleratorFatalXid");
  const sees = (query: string) => eventually(async () => expect(await prometheus.query(query)).toHaveLength(1));

  await sees('accel_node_drain{action="none"} == 0');
  node.say(xidText(1, 119));
  const [alert] = await eventually(async () => {
    const alerts = await firing();
    expect(alerts).toMatchObject([{ state: "firing", labels: { device: "gpu1" } }]);
    expect(readFileSync(join(node.state, "health.json"), "utf8")).toContain("reset_gpu");
    return alerts;
  });

  first.child.kill("SIGKILL");
  await sees("up == 0");
  // The kernel has overwritten the line meanwhile, so only the stored state knows of it.
  node.write("kmsg", "");
  await serve(args);
  await sees('accel_node_drain{action="reset_gpu"} == 1');
  await sees('accel_xid_errors_total{device="gpu1", xid="119"} == 1');
  expect(await firing()).toMatchObject([{ state: "firing", activeAt: alert.activeAt }]);

  const plugin = JSON.parse(readFileSync(join(ROOT, "daemonset/node-problem-detector/accelens.json"), "utf8"));
  const pluginArgs = plugin.rules[0].args.map((word: string) => word.replace("127.0.0.1:9430", address));
  expect((await run([...pluginArgs, "--wait", "60s"])).code).toBe(1);

  node.reboot();
  await sees("accel_node_drain == 0");
  await eventually(async () => expect(await firing()).toEqual([]));
}, 180_000);
