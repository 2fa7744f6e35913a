import { SAMPLING_SETTINGS, sampleOnce } from "../../agent/sampling.ts";
import { chosenRows, rowFormat, rowTable } from "../../apps/run/export/settings.ts";
import { toggle, UsageError } from "../../common/settings/setting.ts";
import type { Command } from "./command.ts";

const json = toggle({ flag: "json", help: "print the whole snapshot as JSON" });

export const snapshot: Command = {
  name: "snapshot",
  summary: "print one reading of everything, lanes included",
  settings: [json, rowFormat, rowTable, ...SAMPLING_SETTINGS],
  defaults: { "endpoint-interval": "1s" },
  examples: [
    ["snapshot", "devices, lanes, engines and findings as tables"],
    ["snapshot --json | jq '.devices[].lanes'", "for scripts"],
    ["snapshot --format csv", "one row for each device"],
  ],
  async run(setting) {
    const rows = chosenRows(setting);
    if (rows && setting(json)) throw new UsageError("--json and --format both print to stdout; give one of them");
    const { snapshot: reading } = await sampleOnce(setting);
    if (rows) {
      const { RowEncoder } = await import("../../apps/run/export/encoder.ts");
      const encoder = new RowEncoder(rows);
      process.stdout.write(encoder.header + encoder.linesOf(reading, 0));
      return 0;
    }
    const [{ printJson, printReport }, report, { jobTable, workloadsBesideJobs }] = await Promise.all([
      import("../../toolkit/report/print.ts"),
      import("../../exporters/tables/snapshot-tables.ts"),
      import("../../exporters/tables/job-table.ts"),
    ]);
    if (setting(json)) {
      printJson(reading);
      return 0;
    }
    const tables = [
      report.deviceTable,
      report.laneTable,
      report.missingLaneTable,
      report.engineTable,
      jobTable,
      () => report.workloadTable({ ...reading, workloads: workloadsBesideJobs(reading) }),
      report.verdictTable,
      report.findingTable,
    ];
    const troubled = reading.sources.filter(({ state }) => state === "failed" || state === "degraded");
    printReport(reading, report.hostLine(reading), [
      ...tables.map((table) => table(reading)),
      report.sourceTable({ sources: troubled }),
    ]);
    return 0;
  },
};
