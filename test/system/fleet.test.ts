import { describe, expect, it } from "vitest";
import { inNamespace, lacksNamespaces } from "../support/namespace.ts";
import { lacks } from "../support/tools.ts";

const SCENARIOS = new URL("./fleet.scenario.ts", import.meta.url);

describe.skipIf(lacksNamespaces() || lacks("prometheus", "openssl")).concurrent("pods laid out as llm-d's", () => {
  it("give the fleet's tokens a second and joules per token within 3%, under each set of privileges", async () => {
    const plans = [
      { role: "prefill", tokensPerSecond: 10, watts: 600 },
      { role: "decode", sidecar: "plain", tokensPerSecond: 1200, watts: 400 },
      { role: "decode", sidecar: "tls", tokensPerSecond: 800, watts: 300 },
    ];
    const truth = { tokensPerSecond: 2010, joulesPerToken: 1300 / 2010 };
    const results = await inNamespace(SCENARIOS, "measuredFleet", plans, truth);
    for (const privileges of ["default", "inspectProcesses"]) {
      const { engines, tokensPerSecond, joulesPerToken } = results[privileges];
      console.info(`${privileges}: ${tokensPerSecond.toFixed(1)} tokens/s, ${joulesPerToken.toFixed(4)} J a token`);
      expect(engines).toEqual([
        { endpoint: "10.9.1.2:8000", pod: "prefill-1", role: "prefill", devices: 1 },
        { endpoint: "10.9.2.2:8200", pod: "decode-2", role: "decode", devices: 1 },
        { endpoint: "10.9.3.2:8200", pod: "decode-3", role: "decode", devices: 1 },
      ]);
    }
  }, 240_000);

  it("are read through the sidecar when the engine is on loopback, and only a killed one stays listed", async () => {
    const decode = { role: "decode", host: "127.0.0.1", tokensPerSecond: 100, watts: 300 };
    const { before, after } = await inNamespace(SCENARIOS, "endingPods", [
      { ...decode, sidecar: "plain" },
      { ...decode, sidecar: "tls" },
    ]);
    const engines = [1, 2].map((pod) => ({ endpoint: `10.9.${pod}.2:8000`, pod: `decode-${pod}`, devices: 1 }));
    expect(before).toMatchObject([engines, engines]);
    const down = [{ pod: "decode-2", up: false, engine: "vllm", model: "simulated/model-8b" }];
    expect(after).toMatchObject([down, down]);
  }, 240_000);
});
