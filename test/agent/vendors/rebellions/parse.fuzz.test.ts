import fc from "fast-check";
import { it } from "vitest";
import { parseOutput } from "../../../../agent/access/tools/output.ts";
import { Quantities } from "../../../../agent/access/tools/quantity.ts";
import { parseContextInfo } from "../../../../agent/vendors/rebellions/contexts.ts";
import { parseListing } from "../../../../agent/vendors/rebellions/parse.ts";
import { aDie, aMaxCard, rebellionsAnswers } from "../../../simulators/npu/rebellions.ts";
import { damaged, expectFinite, HOSTILE } from "../../../support/tool-fuzz.ts";

const dies = [...aMaxCard(0, 90), aDie(4, { contexts: [{ pid: 7, name: "a", bytes: 1024, percent: 5 }] })];

function check(text: string) {
  const listing = parseListing(parseOutput(text), new Quantities());
  expectFinite([listing, parseContextInfo(text.slice(0, 4096), listing?.contexts ?? [])]);
}

it("no text makes the Rebellions parsers throw or give a number that is not finite", () => {
  fc.assert(fc.property(damaged([...Object.values(rebellionsAnswers(dies)), "7, 40, 1, 0, 1024, 0, 5\n"]), check));
});

it("no large text makes them hang", () => {
  HOSTILE.forEach(check);
});
