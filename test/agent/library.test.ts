import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { interval } from "../../agent/model/settings.ts";
import { slo } from "../../agent/model/slo.ts";
import { optionNameOf, settingsFromOptions } from "../../agent/options.ts";
import { SAMPLING_SETTINGS } from "../../agent/sampling.ts";
import { createAgent, parseSnapshot } from "../../exporters/index.ts";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { libraryExamples } from "../support/library-examples.ts";
import { ROOT, scratch, start } from "../support/processes.ts";

/** In the project's root, Node resolves "accelens" through the `exports` of package.json. */
function runProgram(code: string) {
  return start(process.execPath, ["--input-type=module", "--eval", code], { cwd: ROOT }).exited;
}

describe("the library", () => {
  it.each(libraryExamples())("prints what example %# of its page says, and then ends", async ({ code, output }) => {
    expect(await runProgram(code)).toMatchObject({ code: 0, stdout: output, stderr: "" });
  });

  it("reads a driver, and lets the program end", async () => {
    const simulator = simulateNvml(["t4"]);
    const options = {
      nvmlLibrary: simulator.args[1],
      noDcgm: true,
      noKernelLog: true,
      discover: false,
      sysRoot: scratch(),
    };
    const program = `import { createAgent } from "accelens";
      const agent = await createAgent(${JSON.stringify(options)});
      console.log(agent.snapshot().devices.map((device) => device.model).join());
      await agent.stop();`;
    expect(await runProgram(program)).toMatchObject({ code: 0, stdout: "Tesla T4\n", stderr: "" });
  });

  it("ends a waiting reader when it is stopped, and parses its own snapshots", async () => {
    const agent = await createAgent({ demo: true, interval: "100ms" });
    const reader = agent.snapshots();
    const { value: snapshot } = await reader.next();
    const waiting = reader.next();
    await agent.stop();
    expect(await waiting).toEqual({ done: true, value: undefined });
    expect(await parseSnapshot(JSON.parse(JSON.stringify(snapshot)))).toEqual(snapshot);
    await expect(parseSnapshot({ version: 1 })).rejects.toThrow();
  });

  it("goes on to the next listener when one throws", async () => {
    const agent = await createAgent({ demo: 1, interval: "100ms" });
    agent.subscribe(() => {
      throw new Error("broken");
    });
    const heard = await new Promise((resolve) => agent.subscribe(resolve));
    await agent.stop();
    expect(heard).toMatchObject({ devices: [{ device: "gpu0" }] });
  });

  it.each([
    [{ noDiscovery: true }, 'there is no option "noDiscovery"'],
    [{ demo: 1, interval: 1000 }, 'the option "interval" accepts a duration from 100ms to 1m'],
    [{ demo: 1, log: 5 }, 'the option "log" accepts a logger'],
    [{ demo: 65 }, 'the option "demo" accepts a whole number from 0 to 64'],
  ])("refuses %j", async (options, message) => {
    await expect(createAgent(options)).rejects.toThrow(message);
  });

  it("reads numbers, lists, objects and switches as the flags do", () => {
    const options = {
      interval: 0.5,
      slo: { ttft: "500ms", tpot: 0.05 },
      discover: false,
      discoverPorts: [8000, 8001],
      endpoint: ["127.0.0.1:1", "127.0.0.1:2"],
      podLabels: [],
    };
    const setting = settingsFromOptions(options, SAMPLING_SETTINGS);
    const flag = (name: string) => setting(SAMPLING_SETTINGS.find((one) => one.flag === name)!);
    expect(setting(interval)).toBe(500);
    expect(setting(slo)).toEqual({ ttft: 0.5, tpot: 0.05 });
    expect([flag("discover"), flag("discover-ports")]).toEqual(["off", [8000, 8001]]);
    expect(flag("endpoint")).toHaveLength(2);
  });

  it("declares an option for every source flag, and no other", () => {
    const source = readFileSync(join(ROOT, "agent/options.ts"), "utf8");
    const declared = [...source.matchAll(/^ {2}(\w+)\?:/gm)].map(([, name]) => name);
    expect(declared.sort()).toEqual(SAMPLING_SETTINGS.map(optionNameOf).sort());
  });
});
