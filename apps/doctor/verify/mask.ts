// A verification is meant to be sent with a bug report, so it names no device, process, host or user.
import type { SourceStatus } from "../../../agent/model/snapshot.ts";
import { Aliases } from "../capture/aliases.ts";
import type { Comparison, Verification } from "./format.ts";

function maskComparison(comparison: Comparison, aliases: Aliases): Comparison {
  const { reading, ours, before, after, reason } = comparison;
  const isIdentifier = reading === "uuid" || reading === "serial";
  const mask = (text: string): string => (isIdentifier ? aliases.identifier(text) : text);
  return {
    ...comparison,
    reading: reading.replace(/(?<=^processes\.)\d+/, (pid) => String(aliases.pid(Number(pid)))),
    ours: typeof ours === "string" ? mask(ours) : ours,
    before: before && mask(before),
    after: after && mask(after),
    reason: reason && aliases.message(reason),
  };
}

function maskSource({ source, state, detail, fix }: SourceStatus, aliases: Aliases): SourceStatus {
  return { source, state, detail: detail && aliases.message(detail), fix: fix && aliases.message(fix) };
}

export function maskVerification(verification: Verification): Verification {
  const aliases = new Aliases();
  // The devices go first, so that their serial numbers are known by the time that a message names one.
  const devices = verification.devices.map((device) => ({
    ...device,
    readings: device.readings.map((comparison) => maskComparison(comparison, aliases)),
  }));
  return {
    ...verification,
    devices,
    problems: verification.problems.map((problem) => aliases.message(problem)),
    sources: verification.sources.map((source) => maskSource(source, aliases)),
  };
}
