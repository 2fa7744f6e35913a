import { demoDevices } from "../../../agent/sources/demo/index.ts";
import { messageOf } from "../../../common/errors.ts";
import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import { printable } from "../../../common/text/printable.ts";
import { VERSION } from "../../../common/version.ts";
import { printJson } from "../../../toolkit/report/print.ts";
import { attempt } from "./attempt.ts";
import { timeCalls } from "./call-times.ts";
import { conclude, hasDoubts, withSecondLook } from "./conclude.ts";
import { VERIFICATION_VERSION, type Verification } from "./format.ts";
import { maskVerification } from "./mask.ts";
import { verificationText } from "./text.ts";

const MOST_ATTEMPTS = 3;
const EXIT_STATUS = { agree: 0, differ: 1, unknown: 3 };

async function verify(setting: Settings): Promise<Verification> {
  const first = await attempt(setting);
  let devices = first.devices;
  let attempts = 1;
  for (; attempts < MOST_ATTEMPTS && hasDoubts(devices); attempts++) {
    devices = withSecondLook(devices, (await attempt(setting)).devices);
  }
  return maskVerification({
    version: VERIFICATION_VERSION,
    accelens: VERSION,
    time: first.snapshot.time,
    ...conclude(devices, first.problems),
    attempts,
    devices,
    calls: await timeCalls(setting, first.snapshot.devices),
    sources: first.snapshot.sources,
  });
}

/** Compares this machine's readings with the vendors' own tools, prints the result, and resolves to the exit status. */
export async function printVerification(setting: Settings, asJson: boolean): Promise<number> {
  if (setting(demoDevices) !== undefined) throw new UsageError("--verify checks real hardware, so leave out --demo");
  try {
    const verification = await verify(setting);
    if (asJson) printJson(verification);
    else process.stdout.write(verificationText(verification));
    return EXIT_STATUS[verification.verdict];
  } catch (error) {
    if (error instanceof UsageError) throw error;
    // Left to the command line, an error would exit with 1, which here means that a reading differs.
    process.stderr.write(`accelens: ${printable(messageOf(error))}\n`);
    return EXIT_STATUS.unknown;
  }
}
