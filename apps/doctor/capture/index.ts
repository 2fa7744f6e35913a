import { accessSync, closeSync, constants, lstatSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { demoDevices } from "../../../agent/sources/demo/index.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import { counted } from "../../../common/text/format.ts";
import { printable } from "../../../common/text/printable.ts";
import { VERSION } from "../../../common/version.ts";
import { printJson } from "../../../toolkit/report/print.ts";
import { CAPTURE_FORMAT, CAPTURE_VERSION, type Capture, captureText } from "./format.ts";
import { captureDcgm, captureNvml } from "./libraries.ts";
import { maskCapture } from "./mask.ts";
import { merged } from "./procedures.ts";
import { captureTools } from "./tools.ts";

const CAUSES: Record<string, string> = {
  EEXIST: "it exists already, and a capture never overwrites",
  ENOENT: "its folder does not exist",
  ENOTDIR: "its folder does not exist",
  EACCES: "permission denied",
};

function refusal(file: string, code: string | undefined, otherwise = ""): Error {
  return new Error(`cannot write ${file}: ${CAUSES[code ?? ""] ?? otherwise}`);
}

/** Fails before the hardware is touched. */
function checkWritable(file: string): void {
  let exists: boolean;
  try {
    exists = lstatSync(file, { throwIfNoEntry: false }) !== undefined;
    if (!exists) accessSync(dirname(file), constants.W_OK);
  } catch (error) {
    throw refusal(file, codeOf(error), messageOf(error));
  }
  if (exists) throw refusal(file, "EEXIST");
}

function writeNew(file: string, text: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "wx");
    writeFileSync(descriptor, text);
    closeSync(descriptor);
  } catch (error) {
    if (descriptor !== undefined) unlinkSync(file);
    throw refusal(file, codeOf(error), messageOf(error));
  }
}

async function takeCapture(setting: Settings): Promise<Capture> {
  const nvml = await captureNvml(setting);
  const dcgm = await captureDcgm(setting, nvml?.reading.devices ?? []);
  const tools = await captureTools(setting);
  if (!nvml && tools.length === 0)
    throw new Error("there is nothing to capture: no driver or vendor tool was found, and `accelens doctor` says why");
  return maskCapture({
    format: CAPTURE_FORMAT,
    version: CAPTURE_VERSION,
    note: "",
    accelens: VERSION,
    arch: process.arch,
    devices: merged([nvml?.reading ?? {}, dcgm?.reading ?? {}, ...tools]),
    nvml: nvml?.capture,
    dcgm: dcgm?.capture,
    tools: tools.map((tool) => tool.capture),
  });
}

function gapsOf({ nvml, dcgm }: Capture): string[] {
  return [
    ...(nvml?.plan.except ?? []).map((index) => `gpu${index} is left out: reading it hangs or crashes the driver`),
    ...(nvml?.failure ? [`NVML gave no devices: ${nvml.failure}`] : []),
    ...(dcgm?.failure ? [`DCGM gave no lanes: ${dcgm.failure}`] : []),
  ];
}

/** Writes a masked capture of this machine's accelerators to a new file, and says what is in it. */
export async function writeCapture(file: string, setting: Settings, asJson: boolean): Promise<void> {
  if (setting(demoDevices) !== undefined) throw new UsageError("--capture records real hardware, so leave out --demo");
  checkWritable(file);
  const capture = await takeCapture(setting);
  writeNew(file, captureText(capture));
  const devices = capture.devices.map(({ device, model, up }) => ({ device, model, up }));
  const gaps = gapsOf(capture);
  if (asJson) return printJson({ version: CAPTURE_VERSION, file, devices, gaps });
  const lines = [
    `Wrote ${counted(devices.length, "device")} to ${file}`,
    ...devices.map(({ device, model, up }) => `  ${device}  ${model ?? "unknown model"}${up ? "" : " (down)"}`),
    ...gaps,
    "UUIDs, serial numbers, PIDs and the names of hosts, users and processes are masked. Read the file before you share it,",
    "and check its `devices` against the vendor's own tool.",
  ];
  process.stdout.write(`${lines.map(printable).join("\n")}\n`);
}
