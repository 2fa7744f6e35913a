// No experiment that ships is destructive, so these tests add one to the catalog of the real command.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { environment, MAIN } from "../../../support/command.ts";
import { reply, startOpenAi } from "../../../support/probe.ts";
import { eventually, ROOT, scratch, start } from "../../../support/processes.ts";

const CATALOG = pathToFileURL(join(ROOT, "dist/apps/lab/experiments/catalog.js"));
const SEND = `(send) => send(lab.targets[0], { prompt: "stop here", outputTokens: 1 })`;

/** Runs the command with an experiment `sabotage`, which gets one reply and then does `work`. */
async function probeWithSabotage(operand: string, work: string, undo = "") {
  const { url } = await startOpenAi((one) => JSON.stringify(one.body).includes("stop here") || reply(one));
  const folder = scratch();
  const journal = join(folder, "journal");
  const preload = join(folder, "sabotage.mjs");
  writeFileSync(
    preload,
    `import { appendFileSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    import { CATALOG } from "${CATALOG}";
    const write = (word) => appendFileSync(${JSON.stringify(journal)}, word + " ");
    const experiment = {
      question: "What breaks?",
      traits: { pattern: "one at a time", metrics: [] },
      interpret: () => ({ answers: [], results: [], plots: [] }),
      load: {
        describe: () => "a request", longestPrompt: () => 8, seconds: () => 1,
        async run(lab) {
          await lab.turn({ name: "before" }, lab.targets, (send) => send(lab.targets[0], { prompt: "a", outputTokens: 1 }));
          try { write("broken"); ${work} } finally { write("finally"); }
        },
      },
      effect: {
        destructive: true,
        breaks: () => "break the server",
        async undo({ signal }) { await setTimeout(50, undefined, { signal }); ${undo}; write("undone"); },
      },
    };
    for (const name of Object.keys(CATALOG)) if (name !== "latency") delete CATALOG[name];
    CATALOG.sabotage = async () => ({ experiment });`,
  );
  const out = join(folder, "run");
  const flags = ["--target", `a=${url}`, "--out", out, "--requests", "2", "--warmup", "0", "--no-telemetry"];
  return {
    ...start(process.execPath, ["--import", preload, MAIN, "probe", operand, ...flags], {
      env: environment({ OPENAI_API_KEY: undefined }),
    }),
    journal: () => (existsSync(journal) ? readFileSync(journal, "utf8").trim() : ""),
    manifest: () => JSON.parse(readFileSync(join(out, "manifest.json"), "utf8")),
    rows: () => parse<any>(readFileSync(join(out, "sabotage.csv")), { columns: true }),
  };
}

describe.concurrent("a destructive experiment", () => {
  it.each([
    ["a reply", `await lab.turn({ name: "during" }, lab.targets, ${SEND});`],
    ["a pause", "await lab.sleep(3_600_000);"],
    ["a function of Node's", "await setTimeout(3_600_000, undefined, { signal: lab.signal });"],
  ])("runs its finally and its undo after Ctrl-C during %s, and keeps its rows", async (_, work) => {
    const probe = await probeWithSabotage("sabotage", work);
    await eventually(() => expect(probe.journal()).toBe("broken"));
    const { code, stderr } = await probe.stop("SIGINT");
    expect([code, probe.journal(), probe.manifest().state]).toEqual([130, "broken finally undone", "interrupted"]);
    expect(stderr).toMatch(/sabotage is destructive. It will break the server.*has been undone/s);
    expect(probe.rows().filter(({ phase }) => phase === "measure")).toMatchObject([{ step: "before", outcome: "ok" }]);
  });

  it("is undone after an error of its own", async () => {
    const probe = await probeWithSabotage("sabotage", 'throw new Error("no such pod");');
    expect(await probe.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("accelens: no such pod") });
    expect([probe.journal(), probe.manifest().state]).toEqual(["broken finally undone", "failed"]);
  });

  it("fails loudly when it cannot be undone, even after Ctrl-C", async () => {
    const probe = await probeWithSabotage("sabotage", "await lab.sleep(3_600_000);", 'throw new Error("forbidden")');
    await eventually(() => expect(probe.journal()).toBe("broken"));
    const { code, stderr } = await probe.stop("SIGINT");
    expect([code, probe.manifest().state]).toEqual([1, "failed"]);
    expect(stderr).toContain("cannot undo sabotage: forbidden");
    expect(probe.manifest().notes.join()).toContain("put it back by hand");
  });

  it("is no part of characterize", async () => {
    const probe = await probeWithSabotage("characterize", "");
    expect((await probe.exited).code).toBe(0);
    expect([probe.journal(), Object.keys(probe.manifest().rows)]).toEqual(["", ["latency"]]);
  });
});
