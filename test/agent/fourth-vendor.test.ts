import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { startAgent } from "../../agent/scheduler/agent.ts";
import { systemClock } from "../../common/clock.ts";
import { catalog } from "../../exporters/catalog/index.ts";
import { createRenderer } from "../../exporters/prometheus/render.ts";
import { aContext } from "../support/builders.ts";
import { parseMetrics } from "../support/metrics.ts";
import { eventually, ROOT, scratch } from "../support/processes.ts";

it("serves the vendor that docs/architecture.md writes", async () => {
  const folder = scratch();
  const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/architecture.md"), "utf8"))!;
  writeFileSync(join(folder, "acme.mts"), example.replaceAll('from "../', `from "${ROOT}agent/vendors/`));
  writeFileSync(join(folder, "acme-smi"), "#!/bin/sh\necho 0 ACME-1F3A 87.5\n", { mode: 0o755 });

  const { acme } = await import(join(folder, "acme.mts"));
  const context = aContext({ "acme-command": join(folder, "acme-smi") }, systemClock);
  const agent = startAgent({ ...context, sources: await acme.create(context), intervalMs: 200, demo: false });
  const render = createRenderer(catalog({ perProcess: false }), "prometheus");
  await eventually(() => {
    const metrics = parseMetrics(render(agent.snapshot()).toString());
    expect(metrics.value("accel_power_watts", { vendor: "acme", device: "acme0", uuid: "ACME-1F3A" })).toBe(87.5);
    expect(metrics.value("accel_energy_joules_total")).toBeGreaterThan(0);
  }).finally(agent.stop);
});
