import fc from "fast-check";
import { it } from "vitest";
import { cpuMeter } from "../../../../agent/sources/host/cpu.ts";
import { parseInventory } from "../../../../agent/sources/host/inventory-output.ts";
import {
  parseCpus,
  parseDrives,
  parseInterfaces,
  parseMemory,
  parseUptime,
} from "../../../../agent/sources/host/parse.ts";
import { damaged, expectFinite } from "../../../support/tool-fuzz.ts";
import { diskstats, MEMINFO, netDev, stat } from "./fixture.ts";

it("no text makes the host's parsers throw or give a number that is not finite", () => {
  const inventory = JSON.stringify({ fsSize: [{ mount: "/", used: 1, size: 2 }], cpu: { brand: "a" } });
  const texts = [
    stat([1, 2, 3, 4, 5, 6, 7, 8, 9]),
    diskstats({ sda: [1, 2] }),
    netDev({ eth0: [1, 2] }),
    MEMINFO,
    "1.5 2",
    inventory,
  ];
  const meter = cpuMeter();
  const parsers = [
    parseDrives,
    parseInterfaces,
    parseMemory,
    parseUptime,
    parseInventory,
    (text) => meter(parseCpus(text)),
  ];
  fc.assert(fc.property(damaged(texts), (text) => expectFinite(parsers.map((parse) => parse(text)))));
});
