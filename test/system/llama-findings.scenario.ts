import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../support/command.ts";
import { startLlama } from "../support/llama.ts";
import { eventually } from "../support/processes.ts";

/** Three servers under one agent with its default intervals: one is overloaded, one stopped and one killed. */
export async function troubledServers() {
  const crowded = await startLlama({ port: 7001, slots: 1, args: ["--context-shift"] });
  const stopped = await startLlama({ port: 7002 });
  const killed = await startLlama({ port: 7003 });
  const agent = await serve([], { env: { ACCELENS_DISCOVER: undefined } });
  const before = await eventually(async () => {
    const snapshot = await agent.snapshot();
    assert.equal(snapshot.engines.length, 3);
    return snapshot;
  });

  // The tiny model would fill a core, so it runs for only a fifth of the time.
  const brake = setInterval(() => {
    crowded.child.kill("SIGCONT");
    setTimeout(() => crowded.child.kill("SIGSTOP"), 20);
  }, 100);
  const hangUp = new AbortController();
  const client = async () => {
    const body = JSON.stringify({ prompt: "the first", ignore_eos: true, max_tokens: 1000 });
    while (!hangUp.signal.aborted) {
      await (await fetch(`${crowded.url}/v1/completions`, { method: "POST", body, signal: hangUp.signal })).text();
    }
  };
  const clients = Promise.allSettled(Array.from({ length: 6 }, client));
  // The round before the signals, so the times below are on the agent's clock and err on the long side.
  const { at: startedAt } = await agent.snapshot();
  stopped.child.kill("SIGSTOP");
  killed.child.kill("SIGKILL");

  const raised: Record<string, object> = {};
  const watchUntil = async (isDone: (findings: any[]) => boolean) => {
    for (;;) {
      const { at, findings } = await agent.snapshot();
      const seconds = (at - startedAt) / 1000;
      for (const finding of findings) raised[`${finding.kind} ${finding.endpoint}`] ??= { seconds, ...finding };
      if (isDone(findings) || seconds > 120) return findings;
      await sleep(500);
    }
  };
  await watchUntil((findings) => findings.filter(({ kind }) => kind === "engine_down").length === 2);
  stopped.child.kill("SIGCONT");
  const last = await watchUntil(
    (findings) =>
      findings.some(({ kind }) => kind === "engine_queueing") &&
      findings.every(({ endpoint }) => endpoint !== stopped.address),
  );

  hangUp.abort();
  await clients;
  clearInterval(brake);
  await sleep(100);
  crowded.child.kill("SIGCONT");
  return { before: before.findings, raised, last: last.map(({ kind, endpoint }) => `${kind} ${endpoint}`) };
}
