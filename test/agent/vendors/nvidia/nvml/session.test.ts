import { expect, it } from "vitest";
import { openSession, type Session } from "../../../../../agent/vendors/nvidia/nvml/reader/session.ts";
import { MODELS, simulateNvml } from "../../../../simulators/nvml/index.ts";

it("counts the wait for a slow GPU in the age of every reading before it", () => {
  const { library } = simulateNvml(["t4", { ...MODELS.t4, delayMs: 300, faultIn: "nvmlDeviceGetPowerUsage" }]);
  const request = { libraries: [library], initPatienceMs: 0, intervalMs: 1000, events: false };
  const session = openSession(request, { announce() {}, notify() {} }) as Session;
  const { gpus }: any = session.read(request);
  session.close();
  expect(gpus.map(({ ageMs }) => ageMs >= 300)).toEqual([true, true]);
});
