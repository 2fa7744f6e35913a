// Reads the table of `rbln-smi` for `doctor --verify`. The agent reads the JSON, which has other units.
import { figure, performanceState, printed, UNITS } from "../../access/tools/printed.ts";
import { parseTables } from "../../access/tools/table.ts";
import type { PrintedDevice, RunReference } from "../../model/reference.ts";

export async function readRblnSmi(run: RunReference): Promise<PrintedDevice[]> {
  const table = parseTables(await run([])).find(({ columns }) => columns.includes("device"));
  if (!table) throw new Error("printed no table of devices");
  const driverVersion = printed(/KMD ver\w*: *(\S+)/i.exec(table.title ?? "")?.[1]);
  const rows = table.blocks.flat().filter((row) => /^rbln\d+$/.test(row.device ?? ""));
  return rows.map((row) => {
    const [used, capacity] = (row.memoryusedtotal ?? row.memory ?? "").split(" / ");
    return {
      device: printed(row.device),
      // Only the first die of a card has the name and the power.
      model: printed(row.name),
      driverVersion,
      pciBusId: printed(row.pcibusid),
      utilization: figure(row.util, UNITS.percent),
      memoryUsedBytes: figure(used, UNITS.bytes),
      memoryTotalBytes: figure(capacity, UNITS.bytes),
      powerWatts: figure(row.power, UNITS.watts),
      "temperatureCelsius.core": figure(row.temp, UNITS.celsius),
      performanceState: performanceState(row.perf),
    };
  });
}
