// Reads the tables of `furiosa-smi` and `furiosactl` for `doctor --verify`. The agent reads their JSON.
import { choice, figure, printed, UNITS } from "../../access/tools/printed.ts";
import { parseTables, type ToolTableRow } from "../../access/tools/table.ts";
import type { PrintedDevice, RunReference } from "../../model/reference.ts";

function infoOf(row: ToolTableRow): PrintedDevice {
  return {
    device: printed(row.device ?? row.npu),
    uuid: printed(row.uuid),
    architecture: printed(row.arch ?? row.name),
    firmwareVersion: printed(row.firmware),
    serial: printed(row.sn),
    pciBusId: printed(row.pcibdf),
    powerWatts: figure(row.power, UNITS.watts),
    powerLimitWatts: figure(row.powerlimit, UNITS.watts),
    "temperatureCelsius.core": figure(row.temp, UNITS.celsius),
    "clockHertz.core": figure(row.coreclock ?? row.clock, UNITS.hertz),
  };
}

/** A device takes one line for each core, and its other cells stand somewhere among those lines. */
function statusOf(lines: readonly ToolTableRow[]): PrintedDevice {
  const column = (name: string): string => lines.map((line) => line[name] ?? "").join(" ");
  const [, used, capacity, unit] = /([\d.]+)\/([\d.]+) (\w+)/.exec(column("memory")) ?? [];
  const values: PrintedDevice = {
    up: choice(column("liveness"), { alive: true, dead: false }),
    memoryUsedBytes: figure(used && `${used} ${unit}`, UNITS.bytes),
    memoryTotalBytes: figure(capacity && `${capacity} ${unit}`, UNITS.bytes),
  };
  const ratios: number[] = [];
  const cores = [...column("coreutilization").matchAll(/Core (\d+): *([^\s,]+)/g)];
  for (const [, core, text] of cores) {
    // A dash is a core that no process has opened.
    const percent = text === "-" ? { text, value: 0 } : figure(text, UNITS.percent);
    values[`cores.${core}`] = percent;
    if (typeof percent?.value === "number") ratios.push(percent.value);
  }
  if (cores.length > 0 && ratios.length === cores.length) {
    const mean = ratios.reduce((sum, ratio) => sum + ratio) / ratios.length;
    values.utilization = { text: `${(mean * 100).toFixed(2)}% (mean)`, value: mean };
  }
  return values;
}

export async function readFuriosaSmi(run: RunReference): Promise<PrintedDevice[]> {
  // The two tools spell the option for the full table differently.
  const output = await run(["info", "--format", "full"])
    .catch(() => run(["info", "--full"]))
    .catch(() => run(["info"]));
  const [info] = parseTables(output);
  if (!info) throw new Error("printed no table of devices");
  // Only furiosactl heads the devices' column "NPU", and it has no `status`.
  const statuses = info.columns.includes("npu") ? [] : (parseTables(await run(["status"]))[0]?.blocks ?? []);
  const rows = info.blocks.flat().filter((row) => /^npu\d+$/.test(row.device ?? row.npu ?? ""));
  return rows.map((row) => {
    const status = statuses.find((lines) => lines.some((line) => line.device === row.device));
    return { ...infoOf(row), ...statusOf(status ?? []) };
  });
}
