import { rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { furiosa } from "../../../../agent/vendors/furiosa/index.ts";
import { rebellions } from "../../../../agent/vendors/rebellions/index.ts";
import { aCard, fakeFuriosa } from "../../../simulators/npu/furiosa.ts";
import { aDie, fakeRebellions } from "../../../simulators/npu/rebellions.ts";
import { scratch } from "../../../support/processes.ts";
import { toolSourceOf } from "../../../support/tool-source.ts";

afterEach(() => vi.unstubAllEnvs());

function folderOnPath() {
  const folder = scratch();
  vi.stubEnv("PATH", folder + delimiter + process.env.PATH);
  return folder;
}

describe.each([
  ["rebellions", rebellions, fakeRebellions],
  ["furiosa", furiosa, fakeFuriosa],
])("a faulty %s tool", (_name, group, fake) => {
  it.each([
    ["exit", "exited with status 1: failed to open the device"],
    ["crash", "was ended by SIGSEGV"],
    ["flood", "printed more than the limit of 1 MiB"],
    ["cut", "printed JSON that is cut short"],
    ["empty", "printed nothing"],
  ] as const)("%s: fails with the reason, serves nothing old, and recovers", async (fault, reason) => {
    const tool = fake();
    const { next } = await toolSourceOf(group, tool.path);
    const healthy = await next();
    tool.fault(fault);
    expect(await next()).toMatchObject({ state: "failed", detail: expect.stringContaining(reason), devices: [] });
    tool.fault();
    expect(await next()).toMatchObject({ state: "ok", devices: healthy.devices });
  });

  it("warning: is read, and degraded with the warning", async () => {
    const tool = fake();
    tool.fault("warning");
    expect(await (await toolSourceOf(group, tool.path)).next()).toMatchObject({
      state: "degraded",
      detail: expect.stringContaining("printed a warning: [WARN] firmware {3.0} is older"),
      devices: [{ up: true }, { up: true }],
    });
  });

  it("lists fewer than before: is degraded until they are back", async () => {
    const [first, second] = [0, 1].map((index) => (group === furiosa ? aCard(index) : aDie(index)));
    const tool = fake([first, second]);
    const { next } = await toolSourceOf(group, tool.path);
    await next();
    tool.set([second]);
    expect(await next()).toMatchObject({ state: "degraded", detail: expect.stringContaining("1 of its 2 devices") });
    tool.set([first, second]);
    expect((await next()).state).toBe("ok");
  });

  it("lists nothing: is absent, unless it has listed devices before", async () => {
    const tool = fake([]);
    const { next } = await toolSourceOf(group, tool.path);
    expect((await next()).state).toBe("absent");
    tool.set([group === furiosa ? aCard(0) : aDie(0)]);
    expect((await next()).state).toBe("ok");
    tool.set([]);
    expect((await next()).state).toBe("failed");
  });
});

it.each([
  [3000, undefined],
  [4500, [expect.objectContaining({ detail: expect.stringContaining("so slow") })]],
])("says whether a reading that takes %i ms expires before the next", async (tookMs, notes) => {
  const tool = fakeRebellions();
  const { next, clock } = await toolSourceOf(rebellions, tool.path);
  const result = next();
  clock.advance(tookMs);
  expect((await result).notes).toEqual(notes);
});

describe("finding a tool", () => {
  it("is absent until one is installed, and again when it is removed", async () => {
    const folder = scratch();
    const { next } = await toolSourceOf(rebellions, join(folder, "rbln-smi"));
    expect(await next()).toMatchObject({
      state: "absent",
      detail: `${folder}/rbln-smi was not found`,
      fix: expect.stringContaining("Correct --rbln-command"),
    });
    const tool = fakeRebellions(undefined, { folder });
    expect((await next()).state).toBe("ok");
    rmSync(tool.path);
    expect((await next()).state).toBe("absent");
  });

  it("finds the older command on PATH", async () => {
    const tool = fakeRebellions(undefined, { program: "rbln-stat", folder: folderOnPath() });
    expect((await (await toolSourceOf(rebellions)).next()).detail).toBe(`2 devices through ${tool.path}`);
  });

  it("keeps to the command that lists devices when two are installed", async () => {
    const folder = folderOnPath();
    const smi = fakeFuriosa([], { folder });
    fakeFuriosa([aCard(0)], { version: "warboy", folder });
    const { next } = await toolSourceOf(furiosa);
    await next();
    expect((await next()).devices).toMatchObject([{ model: "Warboy" }]);
    expect(smi.calls()).toHaveLength(1);
  });

  it("says so when the file cannot be run", async () => {
    const file = join(scratch(), "rbln-smi");
    writeFileSync(file, "");
    const { next } = await toolSourceOf(rebellions, file);
    expect(await next()).toMatchObject({ state: "failed", detail: expect.stringContaining("EACCES") });
  });

  it("takes a path with shell syntax for a path", async () => {
    const tool = fakeRebellions(undefined, { program: "rbln smi; $(false) &" });
    expect((await (await toolSourceOf(rebellions, tool.path)).next()).state).toBe("ok");
  });

  it("runs a tool that keeps failing less and less often", async () => {
    const tool = fakeRebellions();
    tool.fault("crash");
    const { next } = await toolSourceOf(rebellions, tool.path);
    for (let second = 0; second < 20; second++) expect((await next()).state).toBe("failed");
    // At 1, 2, 3, 4, 6, 10, 14 and 18 s.
    expect(tool.calls()).toHaveLength(8);
  });
});
