import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { parseOutput } from "../../../../agent/access/tools/output.ts";
import { Quantities } from "../../../../agent/access/tools/quantity.ts";
import { parseInfo, parseStatus } from "../../../../agent/vendors/furiosa/parse.ts";
import { parsePs } from "../../../../agent/vendors/furiosa/processes.ts";
import { parseListing } from "../../../../agent/vendors/rebellions/parse.ts";
import { Aliases } from "../../../../apps/doctor/capture/aliases.ts";
import { maskOutput } from "../../../../apps/doctor/capture/mask-output.ts";
import { aCard, furiosaAnswers } from "../../../simulators/npu/furiosa.ts";
import { aDie, rebellionsAnswers } from "../../../simulators/npu/rebellions.ts";
import { sampleText } from "../../../support/tool-source.ts";
import { lacksSamples, SAMPLES } from "../../../support/tools.ts";

const pieces = [
  "SECRET",
  "SECRET",
  " ",
  "|",
  " | ",
  "\n",
  "\n| ",
  '"',
  "\\",
  "{",
  "}",
  "[",
  "]",
  ":",
  ",",
  "/",
  "=",
  "PID",
];
const hostile = fc
  .array(fc.constantFrom(...pieces, "\n+--+\n", '{"SECRET": 1}'), { maxLength: 12 })
  .map((all) => all.join(""));
const share = fc.oneof(fc.constant(1), fc.double({ min: 0, max: 1, noNaN: true }));

it("lets no part of a command line through, wherever the output is cut", () => {
  const version = fc.constantFrom("2024.1", "2026.1", "warboy");
  fc.assert(
    fc.property(hostile, share, version, (command, kept, version) => {
      const answers = furiosaAnswers([aCard(0, { processes: [{ pid: 77, command, cores: [0, 1] }] })], version);
      for (const [, text] of Object.entries(answers).filter(([args]) => /^(ps|top)/.test(args)))
        expect(maskOutput(text.slice(0, text.length * kept), true, new Aliases())).not.toContain("SECRET");
    }),
  );
});

it("lets no process name or serial number through, wherever the output is cut", () => {
  fc.assert(
    fc.property(hostile, share, (name, kept) => {
      const die = aDie(0, { serial: "SECRET99", contexts: [{ pid: 77, name, bytes: 1, percent: 1 }] });
      for (const text of Object.values(rebellionsAnswers([die])))
        expect(maskOutput(text.slice(0, text.length * kept), false, new Aliases())).not.toContain("SECRET");
    }),
  );
});

it.skipIf(lacksSamples)("changes no reading in the output of real tools", () => {
  const masked = new Set(["uuid", "serial", "pid", "name"]);
  const readings = (text: string) =>
    JSON.stringify(
      [parseInfo, parseStatus, parsePs, parseListing].map((parse) => parse(parseOutput(text), new Quantities())),
      (key, value) => (masked.has(key) ? typeof value : value),
    );
  for (const vendor of ["furiosa", "rbln"]) {
    for (const file of readdirSync(join(SAMPLES, vendor)).filter((name) => /\.(json|txt)$/.test(name))) {
      const text = sampleText(join(vendor, file));
      expect(readings(maskOutput(text, /-(ps|top)\./.test(file), new Aliases())), file).toBe(readings(text));
    }
  }
});
