import fc from "fast-check";
import { expect, it } from "vitest";
import { parseAddresses, parseLinks } from "../../../../../agent/sources/inference/discovery/addresses.ts";
import { parseLaunch } from "../../../../../agent/sources/inference/discovery/launch.ts";
import { parseEphemeral } from "../../../../../agent/sources/inference/discovery/ports.ts";
import { parseSockets } from "../../../../../agent/sources/inference/discovery/sockets.ts";
import { socketRow } from "../../../../support/discovery.ts";

const mixOf = (...pieces: string[]) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 4 })), { maxLength: 40 })
    .map((all) => all.join(""));

it("reads back every listener, and no connection", () => {
  const row = fc.record({ address: fc.ipV4(), port: fc.nat(65535), inode: fc.nat(), listens: fc.boolean() });
  fc.assert(
    fc.property(fc.array(row), (rows) => {
      const table = rows.map(({ address, port, inode, listens }) =>
        socketRow(address, port, inode, listens ? "0A" : "01"),
      );
      const expected = rows
        .filter(({ listens }) => listens)
        .map(({ address, port, inode }) => ({ address, port, inode }));
      expect(parseSockets(table.join(""))).toEqual(expected);
    }),
  );
});

it("takes any text for a table", () => {
  const zeros = "0".repeat(32);
  const text = mixOf(
    socketRow("::", 80, 5),
    "0A",
    "\n",
    "\t",
    " ",
    "|-- 10.0.0.999\n",
    "  /32 host LOCAL\n",
    `${zeros} 01 80 00 `,
    "\neth0\t0000A8C0\t00000000\t1\t0\t0\t0\tFFFFFFFF",
    `\n${"0".repeat(20)}ffff0a000001 80 ${zeros} 00 ${zeros} `,
  );
  fc.assert(
    fc.property(text, (table) => {
      for (const { port, inode } of parseSockets(table)) expect([port, inode].every(Number.isSafeInteger)).toBe(true);
      const isOnLink = parseLinks(table, table);
      for (const address of [...parseAddresses(table, table), "::1"]) expect(isOnLink(address)).toBeTypeOf("boolean");
      expect(parseEphemeral(table).every(Number.isInteger)).toBe(true);
    }),
  );
});

it("takes any command line, and gives only whole numbers for ports", () => {
  const text = mixOf(
    "\0",
    " ",
    "vllm\0serve\0",
    "--port",
    "--master_port",
    "=",
    "8000",
    "1e9",
    ":",
    "MASTER_PORT=",
    "/",
  );
  fc.assert(
    fc.property(text, text, (commandLine, environment) => {
      const { enginePorts, sideChannels } = parseLaunch(commandLine, environment);
      expect([...enginePorts.map(({ port }) => port), ...sideChannels].every(Number.isInteger)).toBe(true);
    }),
  );
});
