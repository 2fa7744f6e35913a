import { LANES } from "../../../agent/model/device.ts";
import { formatPercent, formatWatts } from "../../../common/text/format.ts";
import { type Axis, hasPoints, type Plot, type Series } from "../../../toolkit/report/plot/model.ts";
import type { DeviceUse } from "../usage/device-account.ts";
import type { Moment } from "../usage/timeline.ts";

type Read = (readings: NonNullable<ReturnType<Moment["devices"]["get"]>>) => number | undefined;

const RATIO: Axis = { format: formatPercent, reach: 1 };

export function plotsOf(devices: readonly DeviceUse[], moments: readonly Moment[]): Plot[] {
  const firstAt = moments[0]?.at ?? 0;
  const seriesOf = (name: string, uuid: string, read: Read): Series<number> => ({
    name,
    points: moments.map((moment) => ({ x: (moment.at - firstAt) / 1000, y: read(moment.devices.get(uuid) ?? {}) })),
  });
  const plot = (title: string, y: Axis, series: Series<number>[]): Plot => {
    return { kind: "time-series", title, x: { label: "time", scale: "seconds" }, y, series };
  };
  const byDevice = (read: Read): Series<number>[] => devices.map(({ device, uuid }) => seriesOf(device, uuid, read));
  const lanePlots = devices.map(({ device, uuid, meanLanes }) => {
    const used = LANES.filter((lane) => meanLanes[lane]);
    return plot(
      `Lanes of ${device}`,
      RATIO,
      used.map((lane) => seriesOf(lane, uuid, ({ lanes }) => lanes?.[lane])),
    );
  });
  return [
    plot(
      "The job's memory",
      { scale: "bytes" },
      byDevice(({ memoryBytes }) => memoryBytes),
    ),
    plot(
      "The job's power",
      { format: formatWatts },
      byDevice(({ powerWatts }) => powerWatts),
    ),
    plot(
      "The job's use of each device",
      RATIO,
      byDevice(({ activeRatio }) => activeRatio),
    ),
    ...lanePlots,
  ].filter(hasPoints);
}
