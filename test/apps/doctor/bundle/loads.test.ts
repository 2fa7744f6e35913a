import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { checkLanes, LOADS, loadedDevice } from "../../../../apps/doctor/bundle/lanes.ts";
import { PyTorch } from "../../../../apps/doctor/bundle/pytorch.ts";
import { slowdownOf, withoutVerifyFlags } from "../../../../apps/doctor/bundle/slowdown.ts";
import { ROOT, scratch } from "../../../support/processes.ts";
import { lacks } from "../../../support/tools.ts";

function gpuWith(values: Record<string, number>, device = "gpu0"): any {
  return { vendor: "nvidia", device, readings: Object.entries(values).map(([reading, ours]) => ({ reading, ours })) };
}

function resultsOf(name: string, values: Record<string, number>, workPerSecond = 0) {
  const load = LOADS.find((one) => one.name === name);
  return checkLanes(load, gpuWith(values), workPerSecond).map(({ result }) => result);
}

describe("the known loads", () => {
  it("fail when the wrong lane rises, and are unknown without lanes", () => {
    expect(resultsOf("fp32", { "lanes.fp32": 0.8, "lanes.tensor": 0, "lanes.fp64": 0 })).toEqual([
      "pass",
      "pass",
      "pass",
    ]);
    expect(resultsOf("fp32", { "lanes.fp32": 0, "lanes.tensor": 0, "lanes.fp64": 0.8 })).toEqual([
      "fail",
      "pass",
      "fail",
    ]);
    expect(resultsOf("fp32", {})).toEqual(["unknown", "unknown", "unknown"]);
  });

  it("hold PCIe traffic against the bytes that were copied", () => {
    const traffic = (rx: number, tx: number) => ({ "pcie.rxBytesPerSecond": rx, "pcie.txBytesPerSecond": tx });
    expect(resultsOf("upload", traffic(56e9, 4e9), 50e9)).toEqual(["pass", "pass"]);
    expect(resultsOf("upload", traffic(4e9, 56e9), 50e9)).toEqual(["fail", "fail"]);
  });

  it("are looked for on the GPU whose memory grew", () => {
    const gpus = (...used: number[]) =>
      used.map((memoryUsedBytes, index) => gpuWith({ memoryUsedBytes }, `gpu${index}`));
    expect(loadedDevice(gpus(70e9, 0), gpus(70e9, 1e9))?.device).toBe("gpu1");
  });

  it("give the agent beside the launch loop only flags that it takes", () => {
    const flags = ["--nvidia-command", "/a", "--nvml-library", "/b", "--nvidia-command=/c", "--no-dcgm"];
    expect(withoutVerifyFlags(flags)).toEqual(["--nvml-library", "/b", "--no-dcgm"]);
  });

  it("give the slowdown with its noise", () => {
    const loops = [990, 900, 1010].map((launchesPerSecond, turn) => ({ withAgent: turn === 1, launchesPerSecond }));
    expect(slowdownOf(loops)).toMatchObject({ ratio: expect.closeTo(0.1), noise: expect.closeTo(0.02) });
  });
});

describe.skipIf(lacks("python3"))("loads.py, with a stand-in for PyTorch", () => {
  function pytorchWith(manners: string) {
    const folder = scratch();
    copyFileSync(join(ROOT, "scripts/verify-bundle/loads.py"), join(folder, "loads.py"));
    const module = `import sys, time\nfrom unittest.mock import MagicMock
torch = sys.modules["torch"] = MagicMock(__version__="0.0")
torch.cuda.synchronize = lambda: time.sleep(0.005)
for make in (torch.rand().__add__(1), torch.randint(), torch.ones().pin_memory()): make.numel.return_value = 8
print("a banner")\n${manners}\n`;
    writeFileSync(join(folder, "torch.py"), module);
    const pytorch = new PyTorch("python3", join(folder, "loads.py"));
    onTestFinished(() => pytorch.stop());
    return pytorch;
  }

  it("runs every load and the launch loop", async () => {
    const pytorch = pytorchWith("");
    for (const { name } of LOADS) {
      expect(await pytorch.ask(name, 30_000)).toEqual({ started: name });
      expect(await pytorch.ask("stop", 30_000)).toEqual({ workPerSecond: expect.any(Number) });
    }
    expect((await pytorch.ask("launch 0.05", 30_000)).launchesPerSecond).toBeLessThanOrEqual(20 / 0.005);
  });

  it("goes on after a load that fails, hangs or crashes", async () => {
    const pytorch = pytorchWith(`torch.mm.side_effect = MemoryError("out of memory")
torch.pow = lambda *_, **__: time.sleep(600)
torch.randint = lambda *_, **__: __import__("os")._exit(9)`);
    await expect(pytorch.ask("bf16", 30_000)).rejects.toThrow("out of memory");
    await expect(pytorch.ask("copy", 30_000)).rejects.toThrow("status 9");
    await pytorch.ready(30_000);
    await expect(pytorch.ask("fp64", 200)).rejects.toThrow("no answer");
    expect(await pytorch.ask("idle", 30_000)).toEqual({ started: "idle" });
  });
});
