import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { settingsFrom } from "../../../../common/settings/setting.ts";
import { openRemotes } from "../../../../toolkit/clients/agent/index.ts";
import { scratch } from "../../../support/processes.ts";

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

async function namesInFile(content: string | Buffer) {
  const file = join(scratch(), "nodes.txt");
  writeFileSync(file, content);
  return (await openRemotes(settingsFrom({ "from-file": file }))).map(({ name }) => name);
}

it.each([
  ["comments and blank lines", "# rack 4\n\n a \nb:81 # spare\na\n"],
  ["Windows' UTF-16", Buffer.from("\ufeffa\r\nb:81\r\n", "utf16le")],
  ["one line", "a, b:81"],
  ["a spreadsheet's padding", '"a";;\n;;\n"b:81";;\n'],
  ["a separator line, and a comma in a name", "sep=;\nname;address\nx, y;a\nz;b:81\n"],
  ["a title and a header", "Our nodes,,\nRack,Host,Port\n4,a,\n4,b,81\n"],
])("reads a file of addresses with %s", async (_form, content) => {
  expect(await namesInFile(content)).toEqual(["a:9430", "b:81"]);
});

it("keeps a host whose name could be a header", async () => {
  expect(await namesInFile("a\nnode\nb\n")).toEqual(["a:9430", "node:9430", "b:9430"]);
});

it.each([
  ["a\n\nb c\n", "line 3 does not hold an agent's address"],
  ["a,rack4\nb,rack4\n", "line 1 has several columns"],
  ["name,address\nx,y,a\n", "line 2 has more columns than the header"],
  ["a,9430\n", "line 1 does not hold"],
  ["# nothing\n", "it lists no address"],
])("names what is wrong with the file %j", async (content, message) => {
  await expect(namesInFile(content)).rejects.toThrow(message);
});
