import { describe, expect, it } from "vitest";
import { LLAMA_TOOLS } from "../support/llama.ts";
import { inNamespace, lacksNamespaces } from "../support/namespace.ts";
import { lacks } from "../support/tools.ts";

describe.skipIf(lacks(...LLAMA_TOOLS) || lacksNamespaces())("a real llama-server", () => {
  it("is found with no flag, and our token counters equal its own", async () => {
    const scenario = new URL("llama.scenario.ts", import.meta.url);
    const { pid, endpoints, ours, printed } = await inNamespace(scenario, "realRequests", [20, 35, 50]);
    expect(ours[0]).toBeGreaterThan(0);
    expect(ours[1]).toBe(105);
    expect(endpoints).toMatchObject([
      { endpoint: "127.0.0.1:7001", origin: "discovered", up: true, pid },
      { endpoint: "127.0.0.1:7002", up: false, fix: expect.stringContaining("--metrics") },
      { endpoint: "127.0.0.1:7003", up: false, fix: expect.stringContaining("--endpoint-token-file") },
    ]);
    expect(printed).not.toContain("sk-secret");
  });
});
