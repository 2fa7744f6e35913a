import { prepareSampling, SAMPLING_SETTINGS } from "../../agent/sampling.ts";
import { logLevel, openLog } from "../../common/logging.ts";
import { option, toggle } from "../../common/settings/setting.ts";
import { path } from "../../common/settings/values.ts";
import { stopRequested } from "../../common/signals.ts";
import { compatSettings, loadCompat } from "../../exporters/compat/index.ts";
import { listen } from "../../exporters/http/listen-address.ts";
import type { Command } from "./command.ts";

const webConfig = option({
  flag: "web-config",
  placeholder: "FILE",
  help: "TLS and basic auth, in the Prometheus exporter-toolkit format",
  type: path,
});

const perProcess = toggle({
  flag: "per-process",
  help: "add series for each PID; they churn, so they are off by default",
});

export const serve: Command = {
  name: "serve",
  summary: "export this machine to Prometheus, with a JSON API and a status page",
  settings: [listen, ...compatSettings, webConfig, perProcess, ...SAMPLING_SETTINGS, logLevel],
  examples: [
    ["serve", "export on :9430"],
    ["serve --listen :9400 --compat dcgm", "stand in for dcgm-exporter"],
    ["serve --demo 4", "serve synthetic data, to try dashboards"],
  ],
  async run(setting) {
    const stop = stopRequested();
    const { keepMemorySmall, tuneForIdling } = await import("./serve-memory.ts");
    tuneForIdling();
    const log = await openLog(setting);
    const compat = await loadCompat(setting);
    const file = setting(webConfig);
    const security =
      file === undefined
        ? undefined
        : (await import("../../exporters/http/web-config/index.ts")).openWebSecurity(file, log);
    const [{ catalog }, { startServer }, agent] = await Promise.all([
      import("../../exporters/catalog/index.ts"),
      import("../../exporters/http/server.ts"),
      prepareSampling(setting, log, { keepsState: true, extras: compat.extras }),
    ]);

    const families = [...catalog({ perProcess: setting(perProcess) }), ...compat.families];
    const server = await startServer(agent, families, setting(listen), security);
    const { version, demo } = agent.snapshot().agent;
    log.info({ version, demo }, `listening on ${server.url}${demo ? " with synthetic DEMO data" : ""}`);
    for (const { detail, fix } of compat.notes) log.warn({ fix }, detail);
    keepMemorySmall(agent);
    agent.start();

    log.info({ signal: await stop }, "stopping");
    await Promise.all([server.close(), agent.stop()]);
    return 0;
  },
};
