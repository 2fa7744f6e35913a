// A stand-in for `nvidia-smi -q -x`, in the forms of several drivers.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { MODELS, type SimulatedGpu, simulateNvml, uuidOf } from "../../../simulators/nvml/index.ts";
import { scratch } from "../../../support/processes.ts";

/** An array repeats its tag. */
export function xmlOf(tree: object): string {
  const element = (tag: string, value: unknown) =>
    `<${tag}>${typeof value === "object" ? xmlOf(value) : value}</${tag}>\n`;
  return Object.entries(tree)
    .flatMap(([tag, value]) => [value ?? []].flat().map((one) => element(tag, one)))
    .join("");
}

export function smiLog(...gpus: object[]) {
  const log = xmlOf({ nvidia_smi_log: { driver_version: "590.48.01", cuda_version: "13.1", gpu: gpus } });
  return `<?xml version="1.0" ?>\n<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v13.dtd">\n${log}`;
}

/** What the tool would print for the simulator's idle H100. */
export function smiH100(index = 0, changes: object = {}) {
  return {
    product_name: "NVIDIA H100 80GB HBM3",
    product_architecture: "Hopper",
    serial: "1650000000000",
    uuid: uuidOf(index),
    pci: { pci_device_id: "233010DE", pci_bus_id: `00000000:${18 + index}:00.0`, tx_util: "900 KB/s" },
    fan_speed: "N/A",
    performance_state: "P0",
    clocks_event_reasons: { clocks_event_reason_sw_power_cap: "Not Active" },
    fb_memory_usage: { total: "81559 MiB", reserved: "479 MiB", used: "0 MiB" },
    utilization: { gpu_util: "0 %" },
    temperature: { gpu_temp: "41 C", memory_temp: "48 C" },
    gpu_power_readings: {
      average_power_draw: "70.00 W",
      instant_power_draw: "95.00 W",
      current_power_limit: "700.00 W",
    },
    clocks: { graphics_clock: "999 MHz", sm_clock: "345 MHz", mem_clock: "2619 MHz" },
    processes: "",
    ...changes,
  };
}

/** Each run prints the next of `reports`, and the last one from then on. It needs no PATH. */
export function fakeNvidiaSmi(reports: string[], nvlinkStatus = "") {
  const path = join(scratch(), "nvidia-smi");
  for (const [turn, report] of reports.entries()) writeFileSync(`${path}.${turn}`, report);
  writeFileSync(`${path}.turn`, "0\n");
  writeFileSync(`${path}.nvlink`, nvlinkStatus);
  const script = `#!/bin/sh
[ "$*" = "nvlink -s" ] && exec /bin/cat "$0.nvlink"
[ "$*" = "-q -x" ] || exit 2
read -r turn <"$0.turn"
[ -f "$0.$((turn + 1))" ] && echo $((turn + 1)) >"$0.turn"
exec /bin/cat "$0.$turn"
`;
  writeFileSync(path, script, { mode: 0o755 });
  return { path, flags: ["--nvidia-command", path] };
}

/** What is not simulated is named as missing, so that no hardware of the machine is read. */
export const NOTHING_ELSE = ["nvml-library", "nvidia-command", "rbln-command", "furiosa-command"]
  .flatMap((flag) => [`--${flag}`, "/none"])
  .concat("--no-dcgm");

/** Read with patterns of its own, so that it shares nothing with the reader that is tested. */
function simulatedFrom(xml: string): SimulatedGpu {
  const text = (...tags: string[]) =>
    new RegExp(`${tags.map((tag) => `<${tag}>`).join(".*?")}([^<]*)`, "s").exec(xml)?.[1];
  const number = (...tags: string[]) =>
    /^\d/.test(text(...tags) ?? "") ? Number.parseFloat(text(...tags)) : undefined;
  const model = { Ampere: MODELS.a100, "Ada Lovelace": { ...MODELS.a100, architecture: 8 }, Blackwell: MODELS.gb200 };
  const base: SimulatedGpu = model[text("product_architecture")];
  return {
    ...base,
    name: text("product_name"),
    uuid: text("uuid"),
    serial: text("serial"),
    vbios: text("vbios_version"),
    busId: text("pci_bus_id"),
    pciId: Number.parseInt(text("pci_device_id"), 16),
    minor: number("minor_number"),
    totalMiB: number("fb_memory_usage", "total"),
    reservedMiB: number("fb_memory_usage", "reserved"),
    usedMiB: number("fb_memory_usage", "used"),
    powerWatts: number("average_power_draw") ?? number("instant_power_draw"),
    powerLimitWatts: number("current_power_limit"),
    temperature: number("gpu_temp"),
    memoryTemperature: number("memory_temp"),
    slowdownTemperature: number("gpu_temp_slow_threshold"),
    smMHz: number("clocks", "sm_clock"),
    memoryMHz: number("clocks", "mem_clock"),
    videoMHz: number("clocks", "video_clock"),
    maxSmMHz: number("max_clocks", "sm_clock"),
    maxMemoryMHz: number("max_clocks", "mem_clock"),
    pcieGeneration: number("current_link_gen"),
    pcieMaxGeneration: number("max_link_gen"),
    pcieWidth: number("current_link_width"),
    throttleMask: 1,
    // The report does not list the links. A card without a board has none.
    nvlink: text("product_architecture") === "Ada Lovelace" ? undefined : base.nvlink,
    fabric: base.fabric && { ...base.fabric, clique: number("cliqueId") },
  };
}

/** A driver with the GPUs of a real report. `change` is made to the last of them. */
export function simulateCapture(xml: string, change: SimulatedGpu = {}) {
  const [, driverVersion, major, minor] = /<driver_version>([^<]+).*?<cuda_version>(\d+)\.(\d+)/s.exec(xml);
  const gpus = xml.split("<gpu id=").slice(1).map(simulatedFrom);
  Object.assign(gpus.at(-1), change);
  return simulateNvml(gpus, { driverVersion, cudaVersion: Number(major) * 1000 + Number(minor) * 10 });
}
