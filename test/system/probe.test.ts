import { describe, expect, it } from "vitest";
import { readRun } from "../../apps/lab/read/run.ts";
import { run, serve } from "../support/command.ts";
import { LLAMA_TOOLS, startLlama } from "../support/llama.ts";
import { parseMetrics } from "../support/metrics.ts";
import { startOpenAi } from "../support/probe.ts";
import { scratch } from "../support/processes.ts";
import { lacks } from "../support/tools.ts";

describe.skipIf(lacks(...LLAMA_TOOLS))("probe against a real llama-server", () => {
  it("completes characterize, and its token totals equal the server's counters", { timeout: 240_000 }, async () => {
    const { url } = await startLlama();
    const folder = scratch();
    const { code, stdout, stderr } = await run([
      "probe",
      "characterize",
      "--target",
      `baseline=${url}`,
      "--target",
      `disaggregated=${url}/v1`,
      "--out",
      folder,
      "--requests",
      "4",
      "--warmup",
      "1",
      "--duration",
      "400ms",
      "--prompt-tokens",
      "64",
      "--output-tokens",
      "8",
      "--long-tokens",
      "512",
      "--prefix-tokens",
      "256",
      "--lengths",
      "64,256",
      "--concurrency",
      "1,4",
      "--rates",
      "20",
      "--rate",
      "20",
      "--delays",
      "100ms",
      "--pressure",
      "1024",
      "--interval",
      "100ms",
      "--endpoint-interval",
      "100ms",
    ]);
    expect(code, stderr).toBe(0);
    const { rows, manifest } = readRun(folder);
    expect(new Set(rows.map(({ experiment }) => experiment)).size).toBe(9);
    expect(rows.filter(({ outcome }) => outcome !== "ok")).toEqual([]);
    expect(stdout).toMatch(/usage reports show \d\d% of the warm tokens/);
    expect(manifest?.turns.at(-1)?.telemetry?.engines).toHaveLength(1);

    const counters = parseMetrics(await (await fetch(`${url}/metrics`)).text());
    const total = (field: "promptTokens" | "cachedTokens" | "outputTokens") =>
      rows.reduce((sum, row) => sum + row[field]!, 0);
    expect(total("outputTokens")).toBe(counters.value("llamacpp:tokens_predicted_total"));
    // llama.cpp counts only the prompt tokens that it had to compute.
    expect(total("promptTokens") - total("cachedTokens")).toBe(counters.value("llamacpp:prompt_tokens_total"));
  });
});

describe("probe with --from", () => {
  it("takes a running agent's devices, and says that a demo agent's are synthetic", async () => {
    const [agent, { url }] = await Promise.all([serve(["--demo", "--interval", "100ms"]), startOpenAi()]);
    const folder = scratch();
    const flags = ["--target", url, "--from", agent.url, "--out", folder, "--rates", "5", "--duration", "5s"];
    const { code, stdout } = await run(["probe", "saturation", ...flags]);
    expect(code).toBe(0);
    expect(stdout).toContain("demo agent's synthetic data");
    expect(readRun(folder).manifest?.turns.at(-1)?.telemetry?.powerWatts).toBeGreaterThan(0);
  });
});
