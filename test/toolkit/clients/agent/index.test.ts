import { expect, it } from "vitest";
import { settingsFrom } from "../../../../common/settings/setting.ts";
import { openRemotes } from "../../../../toolkit/clients/agent/index.ts";

const namesOf = async (from: string[]) => (await openRemotes(settingsFrom({ from }))).map(({ name }) => name);

it("counts an agent once however it is spelt, and tells those behind one proxy apart", async () => {
  const from = ["node-1", "http://NODE-1:9430/metrics", "proxy:80/a", "proxy:80/b/metrics"];
  expect(await namesOf(from)).toEqual(["node-1:9430", "proxy/a", "proxy/b"]);
});

it("refuses more agents than its limit", async () => {
  const from = Array.from({ length: 501 }, (_, index) => `node-${index}`);
  expect(await namesOf(from.slice(1))).toHaveLength(500);
  await expect(namesOf(from)).rejects.toThrow("--from accepts at most 500 agents, not 501");
});
