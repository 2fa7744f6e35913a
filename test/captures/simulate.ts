// Writes the simulated captures anew: `npx tsx test/captures/simulate.ts`, after a build.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { captureText } from "../../apps/doctor/capture/format.ts";
import { DCGM_MODELS, simulateDcgm } from "../simulators/dcgm/index.ts";
import { aCard, fakeFuriosa } from "../simulators/npu/furiosa.ts";
import { aDie, fakeRebellions } from "../simulators/npu/rebellions.ts";
import { MODELS, simulateNvml } from "../simulators/nvml/index.ts";
import { run } from "../support/command.ts";
import { ROOT, scratch } from "../support/processes.ts";

const NOTE = "Simulated: made from the simulators in test/simulators. No real hardware gave these answers.";

async function write(name: string, args: string[]) {
  const file = join(scratch(), name);
  const absent = ["--nvml-library", "/none", "--rbln-command", "/none", "--furiosa-command", "/none"];
  const { code, stdout, stderr } = await run(["doctor", "--capture", file, ...absent, ...args]);
  if (code !== 0) throw new Error(stderr);
  console.log(stdout);
  writeFileSync(
    join(ROOT, "test/captures", name),
    captureText({ ...JSON.parse(readFileSync(file, "utf8")), note: NOTE }),
  );
}

const busy = { utilizationPercent: 90, usedMiB: 9000, processes: [{ pid: 4242, memoryMiB: 8000, smPercent: 85 }] };
await write("simulated-h100-t4-dcgm.json", [
  ...simulateNvml([{ ...MODELS.h100, ...busy, powerWatts: 540, lanes: { sm: 88, tensor: 61, dram: 35 } }, "t4"]).args,
  ...simulateDcgm(["other", { ...DCGM_MODELS.t4, values: { sm: 0.4, tensor: 0.2 } }]).args,
]);
await write("simulated-rebellions-furiosa.json", [
  ...fakeRebellions([aDie(0, { contexts: [{ pid: 4242, name: "python3", bytes: 2 ** 30, percent: 25 }] })], {
    json: false,
  }).flags,
  ...fakeFuriosa([aCard(0, { processes: [{ pid: 4343, command: "furiosa-llm serve model", cores: [0, 7] }] })]).flags,
]);
