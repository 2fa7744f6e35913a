import fc from "fast-check";
import { it } from "vitest";
import { parseOutput } from "../../../../agent/access/tools/output.ts";
import { Quantities } from "../../../../agent/access/tools/quantity.ts";
import { parseInfo, parseStatus, parseVersion } from "../../../../agent/vendors/furiosa/parse.ts";
import { parsePs, parseTop, processesOn, statusFromTop } from "../../../../agent/vendors/furiosa/processes.ts";
import { aCard, furiosaAnswers } from "../../../simulators/npu/furiosa.ts";
import { damaged, expectFinite, HOSTILE } from "../../../support/tool-fuzz.ts";

const cards = [aCard(0, { processes: [{ pid: 7, command: "a b", cores: [0, 1] }] }), aCard(1)];

function check(text: string) {
  const [output, quantities] = [parseOutput(text), new Quantities()];
  const statuses = parseStatus(output, quantities) ?? statusFromTop(parseTop(text, quantities));
  const processes = processesOn(0, parsePs(output) ?? [{ pid: 7, index: 0 }], statuses[0]);
  expectFinite([parseInfo(output, quantities), statuses, processes, parseVersion(output)]);
}

it.each(["2024.1", "2026.1", "2026.4", "warboy"] as const)(
  "no damage to the output of %s makes a parser throw or give a number that is not finite",
  (version) => fc.assert(fc.property(damaged(Object.values(furiosaAnswers(cards, version))), check)),
);

it("no large text makes them hang", () => {
  HOSTILE.forEach(check);
});
