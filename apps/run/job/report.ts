import { LANES } from "../../../agent/model/device.ts";
import type { Finding } from "../../../agent/model/finding.ts";
import { type Table, type TableColumn, tableOf } from "../../../common/table.ts";
import {
  ABSENT,
  formatBytes,
  formatJoules,
  formatPercent,
  formatSeconds,
  formatWatts,
} from "../../../common/text/format.ts";
import { DEMO_NOTICE } from "../../../exporters/tables/snapshot-tables.ts";
import type { Fact, Report } from "../../../toolkit/report/model.ts";
import type { Plot } from "../../../toolkit/report/plot/model.ts";
import type { DeviceUse } from "../usage/device-account.ts";
import { LIMIT_RULES } from "../usage/findings.ts";
import type { Summary } from "./summary.ts";

const BUSY = 0.8;
/** A lane that is used less than this would be a column of zeros. */
const LEAST_SHOWN_LANE = 0.005;

function titleOf({ program, exitCode, signal, durationSeconds }: Summary): string {
  const ending = signal ? `was ended by ${signal}` : exitCode === 0 ? "finished" : `failed with status ${exitCode}`;
  return `accelens: ${program} ${ending} after ${formatSeconds(durationSeconds)}`;
}

function factsOf(summary: Summary): Fact[] {
  const { energyJoules, peakMemoryBytes, meanMemoryBytes, hostCpuSeconds, durationSeconds, devices } = summary;
  const onDeviceSeconds = Math.max(...devices.map(({ seconds }) => seconds));
  const energy =
    energyJoules === undefined
      ? ABSENT
      : `${formatJoules(energyJoules)}, ${formatWatts(energyJoules / onDeviceSeconds)} on average`;
  const cpu =
    hostCpuSeconds === undefined
      ? ABSENT
      : `${formatSeconds(hostCpuSeconds)}, ${formatPercent(hostCpuSeconds / durationSeconds)} of one core`;
  const ofDevices: Fact[] = [
    ["Energy", energy],
    ["Device memory", `peak ${formatBytes(peakMemoryBytes)}, mean ${formatBytes(meanMemoryBytes)}`],
  ];
  return [
    ...(devices.length > 0 ? ofDevices : []),
    ["Host CPU", cpu],
    ["Host memory", `peak ${formatBytes(summary.peakHostMemoryBytes)}`],
  ];
}

function tablesOf(devices: readonly DeviceUse[]): Table[] {
  const lanes = LANES.filter((lane) => devices.some(({ meanLanes }) => (meanLanes[lane] ?? 0) >= LEAST_SHOWN_LANE));
  const laneColumns = lanes.map((lane): TableColumn<DeviceUse> => [lane, (use) => formatPercent(use.meanLanes[lane])]);
  return [
    tableOf("Devices", devices, [
      ["Device", (use) => use.device],
      ["Time", (use) => formatSeconds(use.seconds)],
      ["Active", (use) => formatPercent(use.meanActiveRatio)],
      ["Energy", (use) => formatJoules(use.energyJoules)],
      ["Peak memory", (use) => `${formatBytes(use.peakMemoryBytes)} of ${formatBytes(use.memoryTotalBytes)}`],
      ["Throttled", (use) => formatSeconds(use.throttledSeconds)],
    ]),
    tableOf("Mean use of each lane", lanes.length > 0 ? devices : [], [
      ["Device", (use) => use.device],
      ...laneColumns,
    ]),
  ];
}

/** Eight devices with one limit make one sentence. */
function sentencesOf(findings: readonly Finding[]): string[] {
  const firstOfKind = findings.filter((one) => findings.find(({ kind }) => kind === one.kind) === one);
  return firstOfKind.map((finding) => {
    const others = findings.filter((other) => other !== finding && other.kind === finding.kind);
    const likewise = others.length > 0 ? ` The same holds for ${others.map(({ device }) => device).join(", ")}.` : "";
    return `${finding.summary}${likewise} Evidence: ${finding.evidence.join(", ")}. ${finding.advice}`;
  });
}

/** What can be said of a job that no rule explains. Where nothing was measured, the warnings speak instead. */
function plainLimitOf({ devices, durationSeconds, measuredSeconds, energyJoules }: Summary): string[] {
  if (devices.length === 0 && energyJoules === undefined) return [];
  if (devices.length === 0) {
    return [
      "None of its processes was seen on an accelerator. Work that it hands to a daemon, such as Docker's, is not followed.",
    ];
  }
  const alone = devices.filter((use) => use.meanActiveRatio !== undefined && use.sharedSeconds <= use.seconds / 2);
  if (alone.length === 0) return ["That is not known, because its devices were shared or gave no utilization."];
  const busySeconds = Math.max(...alone.map((use) => (use.meanActiveRatio ?? 0) * use.seconds));
  const busy = Math.min(1, busySeconds / (measuredSeconds || durationSeconds));
  const share = `It kept ${devices.length > 1 ? "its busiest" : "the"} device working for ${formatPercent(busy)} of the run.`;
  const advice =
    busy >= BUSY
      ? "The readings point to no single limit, so a profiler is the next step."
      : "Look at what it does in the rest: starting up, loading data, or waiting between small batches.";
  return [`${share} ${advice}`];
}

export function reportOf(summary: Summary, plots: readonly Plot[] = []): Report {
  const isLimit = (finding: Finding): boolean => LIMIT_RULES.some(({ kind }) => kind === finding.kind);
  const limits = sentencesOf(summary.findings.filter(isLimit));
  return {
    parts: [
      {
        title: titleOf(summary),
        banner: summary.demo ? DEMO_NOTICE : undefined,
        facts: factsOf(summary),
        subjects: summary.devices.map(({ device }) => device),
        callouts: [
          {
            title: "Found on its devices",
            tone: "caution",
            sentences: sentencesOf(summary.findings.filter((one) => !isLimit(one))),
          },
          {
            title: "What limited it",
            tone: "conclusion",
            sentences: limits.length > 0 ? limits : plainLimitOf(summary),
          },
          { title: "About these figures", tone: "caution", sentences: summary.warnings },
        ],
        sections:
          summary.devices.length > 0 ? [{ title: "On the devices", plots, tables: tablesOf(summary.devices) }] : [],
      },
    ],
  };
}
