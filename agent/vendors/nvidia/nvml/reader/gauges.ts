// The plan for the figures that say how hard a GPU works. They keep no state of their own.
import { FIELD, NVML } from "../../../../../native-bindings/nvml/constants.ts";
import type { Memory, NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import type { Field } from "../../../../../native-bindings/nvml/fields.ts";
import type { Lane } from "../../../../model/device.ts";
import { type GpuValues, ifAny } from "../values.ts";
import { EVERY, type PlannedRead } from "./schedule.ts";
import { atMost, celsius, divided, ratio, scaled } from "./units.ts";

const MEGA = 1e6;

const ENERGY: Field = { id: FIELD.TOTAL_ENERGY_CONSUMPTION };
const MEMORY_TEMPERATURE: Field = { id: FIELD.MEMORY_TEMP };
const POWER_LIMIT: Field = { id: FIELD.POWER_CURRENT_LIMIT };

export function memoryOf(device: NvmlDevice): Memory | undefined {
  const memory = device.memory();
  if (!memory?.total) return undefined;
  const { total } = memory;
  return { total, used: atMost(memory.used, total), reserved: atMost(memory.reserved, total) };
}

function hertz(device: NvmlDevice, clock: number): number | undefined {
  return scaled(device.u32Of("nvmlDeviceGetClockInfo", clock), MEGA);
}

export const CORE_TEMPERATURE: PlannedRead = {
  seconds: EVERY.often,
  read(device, values) {
    values.coreCelsius = celsius(device.temperature());
  },
};

export const GAUGE_READS: readonly PlannedRead[] = [
  {
    seconds: EVERY.round,
    fields: () => [ENERGY],
    read(device, values, fields) {
      values.energyJoules = divided(fields.get(ENERGY) ?? device.u64("nvmlDeviceGetTotalEnergyConsumption"), 1000);
      values.throttleMask = device.throttleMask();
    },
  },
  CORE_TEMPERATURE,
  {
    seconds: EVERY.often,
    fields: () => [MEMORY_TEMPERATURE],
    read(device, values, fields) {
      values.memoryCelsius = celsius(fields.get(MEMORY_TEMPERATURE));
      values.coreHertz = hertz(device, NVML.CLOCK_SM);
    },
  },
  {
    seconds: EVERY.regularly,
    read(device, values) {
      values.memoryHertz = hertz(device, NVML.CLOCK_MEM);
      values.performanceState = atMost(device.u32("nvmlDeviceGetPerformanceState"), NVML.PSTATE_15);
    },
  },
  {
    seconds: EVERY.regularly,
    fields: () => [POWER_LIMIT],
    read(device, values, fields) {
      const milliwatts =
        fields.get(POWER_LIMIT) ||
        device.u32("nvmlDeviceGetEnforcedPowerLimit") ||
        device.u32("nvmlDeviceGetPowerManagementLimit");
      values.powerLimitWatts = divided(milliwatts || undefined, 1000);
      values.fanRatio = divided(device.u32("nvmlDeviceGetFanSpeed"), 100);
    },
  },
  {
    seconds: EVERY.rarely,
    read(device, values) {
      values.slowdownCelsius = celsius(
        device.u32Of("nvmlDeviceGetTemperatureThreshold", NVML.TEMPERATURE_THRESHOLD_SLOWDOWN),
      );
      values.maxClockHertz = ifAny({
        core: scaled(device.u32Of("nvmlDeviceGetMaxClockInfo", NVML.CLOCK_SM), MEGA) || undefined,
        memory: scaled(device.u32Of("nvmlDeviceGetMaxClockInfo", NVML.CLOCK_MEM), MEGA) || undefined,
      });
    },
  },
];

/** The driver's figure for a media lane, from GPM or from the lane's own call. */
export function mediaLane({ gpm, media }: GpuValues, lane: Lane): number | undefined {
  return gpm?.lanes?.[lane] ?? media?.[lane];
}

/** These come after GPM in a plan, since they ask only for what GPM has not given. */
export const MEDIA_READS: readonly PlannedRead[] = [
  {
    // Most GPUs never use their media engines, so those are read in every round only while one of them works.
    seconds: ({ media = {} }) => (Object.values(media).some(Boolean) ? EVERY.round : EVERY.regularly),
    read(device, values) {
      const lane = (name: Lane, call: Parameters<NvmlDevice["firstU32"]>[0]): number | undefined =>
        values.gpm?.lanes?.[name] === undefined ? ratio(device.firstU32(call)) : undefined;
      values.media = {
        nvenc: lane("nvenc", "nvmlDeviceGetEncoderUtilization"),
        nvdec: lane("nvdec", "nvmlDeviceGetDecoderUtilization"),
        nvjpg: lane("nvjpg", "nvmlDeviceGetJpgUtilization"),
        ofa: lane("ofa", "nvmlDeviceGetOfaUtilization"),
      };
    },
  },
  {
    seconds: (values) => (values.encoder?.sessions || mediaLane(values, "nvenc") ? EVERY.often : EVERY.seldom),
    read(device, values) {
      const encoder = device.encoderStats();
      values.videoHertz = hertz(device, NVML.CLOCK_VIDEO);
      values.encoder = encoder && {
        sessions: encoder.sessions,
        framesPerSecond: encoder.fps,
        // A mean over no sessions is no latency.
        latencySeconds: encoder.sessions ? divided(encoder.latencyUs, MEGA) : undefined,
      };
    },
  },
];
