// The reasons to doubt a summary or a comparison.
import { counted, formatSeconds } from "../../../common/text/format.ts";
import type { Summary } from "./summary.ts";
import { MAX_SUBJECTS } from "./tracker.ts";

/** Most findings need their cause to last for a while, and means of a few readings are mostly chance. */
export const SHORT_SECONDS = 60;
/** Two lengths, or a device's time and the recording's, count as alike down to this share. */
export const ALIKE_SHARE = 0.9;

export function cautionsOf(summary: Summary): string[] {
  const { path, measuredSeconds, durationSeconds, gaps, restarts, run } = summary;
  const cautions: string[] = [];
  if (summary.damage) cautions.push(`${path}: ${summary.damage}. The figures are of what could be read.`);
  if (gaps > 0) {
    const covered = `${formatSeconds(measuredSeconds)} of its ${formatSeconds(durationSeconds)}`;
    cautions.push(`${path} has ${counted(gaps, "gap")}, so its figures, energy included, cover only ${covered}.`);
  }
  if (restarts > 0)
    cautions.push(`The agent restarted ${counted(restarts, "time")} in ${path}, and the time between is left out.`);
  if (run && run.exitCode !== 0) cautions.push(`The command of ${path} failed, with status ${run.exitCode}.`);
  if (measuredSeconds < SHORT_SECONDS) {
    cautions.push(
      `${path} covers only ${formatSeconds(measuredSeconds)}, which is too short for many findings to be raised.`,
    );
  }
  if (summary.devices.length === 0) cautions.push(`${path} holds no device.`);
  const partial = summary.devices.filter(
    ({ seconds, values }) => seconds < measuredSeconds * ALIKE_SHARE || values.downRatio,
  );
  if (partial.length > 0) {
    const names = partial.map(({ name }) => name).join(", ");
    cautions.push(`In ${path}, ${names} could not be read all the time, so the totals leave some use out.`);
  }
  if (summary.failedSources.length > 0) {
    cautions.push(`In ${path}, these sources failed at some time: ${summary.failedSources.join(", ")}.`);
  }
  if (summary.truncated) cautions.push(`Only the first ${MAX_SUBJECTS} jobs and engines of ${path} are counted.`);
  return cautions;
}

function hardwareOf({ devices }: Summary): string {
  const counts = new Map<string, number>();
  for (const { model = "device of unknown model" } of devices) counts.set(model, (counts.get(model) ?? 0) + 1);
  const models = [...counts].map(([model, count]) => `${count} × ${model}`);
  return models.sort().join(" and ") || "no device";
}

export function comparisonCautions(before: Summary, after: Summary): string[] {
  const cautions: string[] = [];
  if (before.demo !== after.demo)
    cautions.push(
      "One recording is of the demo and the other is not, so the comparison says nothing about real hardware.",
    );
  if (hardwareOf(before) !== hardwareOf(after)) {
    cautions.push(
      `The devices differ: ${hardwareOf(before)} before, and ${hardwareOf(after)} after. That alone may explain a change.`,
    );
  } else if (before.devices.some(({ uuid }) => !after.devices.some((device) => device.uuid === uuid))) {
    cautions.push("The devices are of the same models but not the same ones, so they are matched by name.");
  }
  const lengths = [before.measuredSeconds, after.measuredSeconds];
  if (before.run && after.run) {
    if (before.run.program !== after.run.program)
      cautions.push(`The programs differ: ${before.run.program} before, and ${after.run.program} after.`);
  } else if (Math.min(...lengths) < Math.max(...lengths) * ALIKE_SHARE) {
    cautions.push(
      `The recordings differ in length (${lengths.map(formatSeconds).join(" and ")}), so only means, rates and peaks are compared. ` +
        "To compare the duration and energy of a job, record both runs with `accelens run --record`.",
    );
  }
  if (before.engines.length > 0 && after.engines.length > 0) {
    cautions.push(
      "An engine's figures also follow its load, so they show a better engine only if both had the same requests.",
    );
  }
  return cautions;
}
