// Reads `nvidia-smi -q -x` and `nvidia-smi nvlink -s` for `doctor --verify`.
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { choice, countOf, figure, performanceState, printed, total, UNITS } from "../../access/tools/printed.ts";
import type { PrintedDevice, PrintedValue, RunReference } from "../../model/reference.ts";
import type { ThrottleReason } from "../../model/schemas/words.ts";

type Element = XmlElement | undefined;

const YES_OR_NO = { yes: true, no: false, true: true, false: false };
const THROTTLE_TAGS: Record<ThrottleReason, string> = {
  application_clocks: "applications_clocks_setting",
  power_cap: "sw_power_cap",
  hw_slowdown: "hw_slowdown",
  sync_boost: "sync_boost",
  sw_thermal: "sw_thermal_slowdown",
  hw_thermal: "hw_thermal_slowdown",
  power_brake: "hw_power_brake_slowdown",
  display_clocks: "display_clocks_setting",
};
const RECOVERY_ACTIONS = {
  none: "none",
  reset: "reset_gpu",
  reboot: "reboot",
  "drain p2p": "drain_p2p",
  "drain and reset": "drain_and_reset",
};

function childrenOf(parent: Element, name: string): XmlElement[] {
  return (parent?.children ?? []).filter(
    (child): child is XmlElement => child instanceof XmlElement && child.name === name,
  );
}

/** `path` is a list of tags with slashes between them. */
function elementAt(parent: Element, path: string): Element {
  let element = parent;
  for (const name of path.split("/")) element = childrenOf(element, name)[0];
  return element;
}

function textAt(parent: Element, path: string): string | undefined {
  return elementAt(parent, path)?.text.trim();
}

function identityOf(gpu: XmlElement, log: XmlElement): PrintedDevice {
  return {
    uuid: printed(textAt(gpu, "uuid")),
    model: printed(textAt(gpu, "product_name")),
    // The driver's name for "Ada Lovelace" is "Ada".
    architecture: printed(textAt(gpu, "product_architecture"), (name) => name.split(" ")[0]),
    driverVersion: printed(textAt(log, "driver_version")),
    cudaVersion: printed(textAt(log, "cuda_version")),
    firmwareVersion: printed(textAt(gpu, "vbios_version")),
    serial: printed(textAt(gpu, "serial")),
    pciBusId: printed(textAt(gpu, "pci/pci_bus_id") ?? gpu.attributes.id),
    // The last four digits are the vendor's id.
    pciDeviceId: printed(textAt(gpu, "pci/pci_device_id"), (id) => id.slice(-8, -4)),
    minor: figure(textAt(gpu, "minor_number"), UNITS.count),
  };
}

/** A sensor that is not fitted can read 0. */
function temperature(text: string | undefined): PrintedValue | undefined {
  return text === "0 C" ? { text } : figure(text, UNITS.celsius);
}

function activityOf(gpu: XmlElement): PrintedDevice {
  return {
    utilization: figure(textAt(gpu, "utilization/gpu_util"), UNITS.percent),
    memoryUtilization: figure(textAt(gpu, "utilization/memory_util"), UNITS.percent),
    "lanes.nvenc": figure(textAt(gpu, "utilization/encoder_util"), UNITS.percent),
    "lanes.nvdec": figure(textAt(gpu, "utilization/decoder_util"), UNITS.percent),
    "lanes.nvjpg": figure(textAt(gpu, "utilization/jpeg_util"), UNITS.percent),
    "lanes.ofa": figure(textAt(gpu, "utilization/ofa_util"), UNITS.percent),
    "encoder.sessions": figure(textAt(gpu, "encoder_stats/session_count"), UNITS.count),
    "encoder.framesPerSecond": figure(textAt(gpu, "encoder_stats/average_fps"), UNITS.count),
    // The tool prints 0 for the mean over no sessions, which is no latency.
    "encoder.latencySeconds":
      textAt(gpu, "encoder_stats/session_count") === "0"
        ? undefined
        : figure(textAt(gpu, "encoder_stats/average_latency"), { "": 1e-6 }),
    memoryUsedBytes: figure(textAt(gpu, "fb_memory_usage/used"), UNITS.bytes),
    memoryReservedBytes: figure(textAt(gpu, "fb_memory_usage/reserved"), UNITS.bytes),
    memoryTotalBytes: figure(textAt(gpu, "fb_memory_usage/total"), UNITS.bytes),
  };
}

function powerAndClocksOf(gpu: XmlElement): PrintedDevice {
  const power = elementAt(gpu, "gpu_power_readings") ?? elementAt(gpu, "power_readings");
  // The driver's plain power reading is the mean over a second where the GPU has one, and else the instant's.
  const draws = ["average_power_draw", "power_draw", "instant_power_draw"].flatMap(
    (tag) => figure(textAt(power, tag), UNITS.watts) ?? [],
  );
  const values: PrintedDevice = {
    powerWatts: draws.find((draw) => draw.value !== undefined) ?? draws[0],
    powerLimitWatts: figure(textAt(power, "current_power_limit") ?? textAt(power, "enforced_power_limit"), UNITS.watts),
    "temperatureCelsius.core": temperature(textAt(gpu, "temperature/gpu_temp")),
    "temperatureCelsius.memory": temperature(textAt(gpu, "temperature/memory_temp")),
    slowdownCelsius: temperature(textAt(gpu, "temperature/gpu_temp_slow_threshold")),
    fanRatio: figure(textAt(gpu, "fan_speed"), UNITS.percent),
    performanceState: performanceState(textAt(gpu, "performance_state")),
    "clockHertz.core": figure(textAt(gpu, "clocks/sm_clock"), UNITS.hertz),
    "clockHertz.memory": figure(textAt(gpu, "clocks/mem_clock"), UNITS.hertz),
    "clockHertz.video": figure(textAt(gpu, "clocks/video_clock"), UNITS.hertz),
    "maxClockHertz.core": figure(textAt(gpu, "max_clocks/sm_clock"), UNITS.hertz),
    "maxClockHertz.memory": figure(textAt(gpu, "max_clocks/mem_clock"), UNITS.hertz),
  };
  for (const [reason, tag] of Object.entries(THROTTLE_TAGS)) {
    const state =
      textAt(gpu, `clocks_event_reasons/clocks_event_reason_${tag}`) ??
      textAt(gpu, `clocks_throttle_reasons/clocks_throttle_reason_${tag}`);
    values[`throttled.${reason}`] = choice(state, { active: true, "not active": false });
  }
  return values;
}

function fabricState(fabric: Element): PrintedValue | undefined {
  const status = printed(textAt(fabric, "status"))?.value ?? "Success";
  const completed = status === "Success" ? "completed" : "failed";
  return choice(textAt(fabric, "state"), { "not started": "not_started", "in progress": "in_progress", completed });
}

function linksOf(gpu: XmlElement): PrintedDevice {
  const link = elementAt(gpu, "pci/pci_gpu_link_info");
  const fabric = elementAt(gpu, "fabric");
  const health = elementAt(fabric, "health");
  return {
    "pcie.generation": figure(textAt(link, "pcie_gen/current_link_gen"), UNITS.count),
    "pcie.maxGeneration": figure(textAt(link, "pcie_gen/max_link_gen"), UNITS.count),
    "pcie.width": figure(textAt(link, "link_widths/current_link_width"), { x: 1 }),
    "pcie.maxWidth": figure(textAt(link, "link_widths/max_link_width"), { x: 1 }),
    "pcie.txBytesPerSecond": figure(textAt(gpu, "pci/tx_util"), { "KB/s": 1024 }),
    "pcie.rxBytesPerSecond": figure(textAt(gpu, "pci/rx_util"), { "KB/s": 1024 }),
    "counters.pcieReplays": figure(textAt(gpu, "pci/replay_counter"), UNITS.count),
    cpuLink: choice(textAt(gpu, "c2c_mode"), { enabled: "c2c", disabled: undefined }),
    "fabric.state": fabricState(fabric),
    "fabric.clique": figure(textAt(fabric, "cliqueId"), UNITS.count),
    "fabric.health": choice(textAt(health, "summary"), { "limited capacity": "limited" }),
    "fabric.faults.degraded_bandwidth": choice(textAt(health, "bandwidth"), { full: false, degraded: true }),
    "fabric.faults.route_recovery": choice(textAt(health, "route_recovery_in_progress"), YES_OR_NO),
    "fabric.faults.route_unhealthy": choice(textAt(health, "route_unhealthy"), YES_OR_NO),
    "fabric.faults.access_timeout_recovery": choice(textAt(health, "access_timeout_recovery"), YES_OR_NO),
  };
}

/** The tool splits the driver's totals by place, and has named the places in three ways over the years. */
const ECC_TAGS = {
  corrected: ["sram_correctable", "dram_correctable", "single_bit/total"],
  uncorrected: [
    "sram_uncorrectable",
    "sram_uncorrectable_parity",
    "sram_uncorrectable_secded",
    "dram_uncorrectable",
    "double_bit/total",
  ],
};

function eccErrors(gpu: XmlElement, scope: string, kind: keyof typeof ECC_TAGS): PrintedValue | undefined {
  const places = ECC_TAGS[kind].flatMap((tag) => figure(textAt(gpu, `ecc_errors/${scope}/${tag}`), UNITS.count) ?? []);
  // A GPU can have ECC in its DRAM and none in its SRAM.
  const counted = places.filter((place) => place.value !== undefined);
  return total(counted.length > 0 ? counted : places);
}

function memoryHealthOf(gpu: XmlElement): PrintedDevice {
  const rows = elementAt(gpu, "remapped_rows");
  const pages = elementAt(gpu, "retired_pages");
  return {
    recoveryAction: choice(textAt(gpu, "gpu_recovery_action"), RECOVERY_ACTIONS),
    "counters.eccErrors.corrected": eccErrors(gpu, "volatile", "corrected"),
    "counters.eccErrors.uncorrected": eccErrors(gpu, "volatile", "uncorrected"),
    eccUncorrectedSinceReset: eccErrors(gpu, "volatile", "uncorrected"),
    "lifetimeEccErrors.corrected": eccErrors(gpu, "aggregate", "corrected"),
    "lifetimeEccErrors.uncorrected": eccErrors(gpu, "aggregate", "uncorrected"),
    "remappedRows.corrected": figure(textAt(rows, "remapped_row_corr"), UNITS.count),
    "remappedRows.uncorrected": figure(textAt(rows, "remapped_row_unc"), UNITS.count),
    "remappedRows.pending": choice(textAt(rows, "remapped_row_pending"), YES_OR_NO),
    "remappedRows.failed": choice(textAt(rows, "remapped_row_failure"), YES_OR_NO),
    "retiredPages.corrected": figure(textAt(pages, "multiple_single_bit_retirement/retired_count"), UNITS.count),
    "retiredPages.uncorrected": figure(textAt(pages, "double_bit_retirement/retired_count"), UNITS.count),
    "retiredPages.pending": choice(textAt(pages, "pending_retirement"), YES_OR_NO),
  };
}

/** The tool lists compute instances. Those of one GPU instance share its memory, and each has its own SMs. */
function partitionsOf(gpu: XmlElement): PrintedDevice {
  if (textAt(gpu, "mig_mode/current_mig") !== "Enabled") return {};
  const values: PrintedDevice = {};
  const ids = new Set<string | undefined>();
  for (const instance of childrenOf(elementAt(gpu, "mig_devices"), "mig_device")) {
    const id = textAt(instance, "gpu_instance_id");
    const path = `partitions.${id}`;
    const sms = figure(textAt(instance, "device_attributes/shared/multiprocessor_count"), UNITS.count);
    ids.add(id);
    values[`${path}.smCount`] = total([values[`${path}.smCount`], sms]);
    values[`${path}.memoryUsedBytes`] = figure(textAt(instance, "fb_memory_usage/used"), UNITS.bytes);
    values[`${path}.memoryTotalBytes`] = figure(textAt(instance, "fb_memory_usage/total"), UNITS.bytes);
  }
  return { "partitions.count": countOf(ids.size), ...values };
}

function processesOf(gpu: XmlElement): PrintedDevice {
  const list = elementAt(gpu, "processes");
  if (!list) return {};
  const processes = childrenOf(list, "process_info");
  const message = list.text.trim();
  if (processes.length === 0 && message !== "" && message !== "None") return { "processes.count": { text: message } };
  const values: PrintedDevice = {};
  for (const process of processes) {
    const path = `processes.${textAt(process, "pid")}.memoryBytes`;
    values[path] = total([values[path], figure(textAt(process, "used_memory"), UNITS.bytes)]);
  }
  return { "processes.count": countOf(Object.keys(values).length), ...values };
}

/** Under a line with its UUID, a GPU has one line for each link, with a speed or with `<inactive>`. */
function nvlinksOf(status: string, uuid: string | undefined): PrintedDevice {
  const section = status.split(/^GPU \d+:/m).find((text) => text.includes(`(UUID: ${uuid})`)) ?? "";
  const links = section.split("\n").filter((line) => /^\s*Link \d+:/.test(line));
  if (links.length === 0) return {};
  return {
    "nvlink.links": countOf(links.length),
    "nvlink.linksUp": countOf(links.filter((line) => !line.includes("inactive")).length),
  };
}

function parseLog(output: string): XmlElement {
  // Warnings can stand around the document, and a process's name can hold characters that XML forbids.
  const [xml] = /<nvidia_smi_log>.*<\/nvidia_smi_log>/s.exec(output) ?? [];
  const log = xml && parseXml(xml.replace(/<process_name>.*?<\/process_name>/g, "")).root;
  if (!log) throw new Error("printed no whole XML report");
  return log;
}

export async function readNvidiaSmi(run: RunReference): Promise<PrintedDevice[]> {
  const log = parseLog(await run(["-q", "-x"]));
  // The command fails on some GPUs without NVLink. Any links of ours are then shown as not comparable.
  const nvlinkStatus = await run(["nvlink", "-s"]).catch(() => "");
  return childrenOf(log, "gpu").map((gpu) => ({
    ...identityOf(gpu, log),
    ...activityOf(gpu),
    ...powerAndClocksOf(gpu),
    ...linksOf(gpu),
    ...nvlinksOf(nvlinkStatus, textAt(gpu, "uuid")),
    ...memoryHealthOf(gpu),
    ...partitionsOf(gpu),
    ...processesOf(gpu),
  }));
}
