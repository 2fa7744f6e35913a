// What run.sh of the verification bundle starts. Its arguments are a folder for the results, and flags of accelens.
import { mkdirSync, readdirSync } from "node:fs";
import { messageOf } from "../../../common/errors.ts";
import { printable } from "../../../common/text/printable.ts";
import { HardwareCheck } from "./check.ts";
import { detailLines } from "./results.ts";

const USAGE = `Usage: sh run.sh [FOLDER [FLAG OF ACCELENS]...]

Compares accelens with the vendors' tools, runs known loads on one GPU if PyTorch is there, and writes the results to
FOLDER (accelens-results). It takes up to 3 minutes. PYTHON names the interpreter.
Exit status: 0 all checks passed, 1 one failed, 2 bad usage, 3 one could not be made.
`;

async function main([folder = "accelens-results", ...flags]: string[]): Promise<number> {
  if (folder.startsWith("-")) {
    process.stdout.write(USAGE);
    return folder === "--help" || folder === "-h" ? 0 : 2;
  }
  mkdirSync(folder, { recursive: true });
  if (readdirSync(folder).length > 0) {
    process.stderr.write(
      `${printable(folder)} is not empty, and results are never overwritten. Name another folder.\n`,
    );
    return 2;
  }
  const results = await new HardwareCheck(folder, flags).run();
  const closing = `The results are in ${printable(folder)}. They name no host, user, process or serial number.`;
  process.stdout.write(`${[...detailLines(results), "", closing].join("\n")}\n`);
  if (results.steps.some(({ result }) => result === "fail")) return 1;
  return results.steps.some(({ result }) => result === "unknown") ? 3 : 0;
}

const status = await main(process.argv.slice(2)).catch((error: unknown) => {
  process.stderr.write(`${printable(messageOf(error))}\n`);
  return 3;
});
// A process that is stuck in the driver cannot be ended, and would keep this one waiting.
process.stdout.write("", () => process.exit(status));
