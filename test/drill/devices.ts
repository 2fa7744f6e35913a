// The simulated devices. Their readings change every second, so a value tells which device it is from, and when.
import { simulateDcgm } from "../simulators/dcgm/index.ts";
import { aCard, fakeFuriosa } from "../simulators/npu/furiosa.ts";
import { aDie, fakeRebellions } from "../simulators/npu/rebellions.ts";
import { MODELS, type Model, REALISTIC, type SimulatedGpu, simulateNvml, uuidOf } from "../simulators/nvml/index.ts";
import type { Truth } from "./truth.ts";

const GPU_MODELS: Model[] = ["h100", "a100", "h100", "h100Mig", "h100", "t4", "h100", "a100"];
export const GPUS = GPU_MODELS.map((_, gpu) => gpu);
export const MIG_GPU = GPU_MODELS.indexOf("h100Mig");
export const DCGM_GPUS = GPUS.filter((gpu) => !GPU_MODELS[gpu].startsWith("h100"));
export const NPUS = [0, 1];
export const MIB = 2 ** 20;

const LANES = ["sm", "tensor", "fp16", "fp32", "fp64", "int", "dram"];
const DCGM_BLANKS = ["NaN", "blank", "notFound", "notSupported", "noPermission"];
const MEDIA_LANES = { nvenc: "encoderPercent", nvdec: "decoderPercent", nvjpg: "jpegPercent", ofa: "ofaPercent" };

/** From 1 to 97, so never a zero that could hide an invented one. It repeats after 97 ticks. */
export const percentOf = (slot: number, tick: number) => 1 + ((tick + 37 * slot) % 97);

function readingsOf(slot: number, tick: number) {
  const percent = percentOf(slot, tick);
  return {
    percent,
    watts: 50 + 40 * slot + percent,
    celsius: 20 + (percent % 47),
    usedMiB: 1000 * (slot + 1) + percent,
  };
}

const each = (keys: string[], value: number | string) => Object.fromEntries(keys.map((key) => [key, value]));

export function simulateDevices(truth: Truth) {
  const nvml = simulateNvml(GPU_MODELS, REALISTIC);
  const dcgm = simulateDcgm(
    GPU_MODELS.map((model) => (model === "a100" || model === "t4" ? model : "other")),
    { hostEngine: "127.0.0.1:5555" },
  );
  const rebellions = fakeRebellions();
  const furiosa = fakeFuriosa();
  /** GPUs are known by their first index. This is the order in which the driver lists them now. */
  let order = GPUS;
  const states = GPUS.map((gpu) => ({ ...nvml.gpu(gpu) }));
  function setGpu(gpu: number, change: SimulatedGpu) {
    Object.assign(states[gpu], change);
    if (order.includes(gpu)) nvml.set(order.indexOf(gpu), change);
  }
  /** What faults can change about the coming readings. */
  const twists = { frozenInDcgm: new Set<number>(), withoutLanes: new Set<number>(), fewerInstances: false };

  function plant(uuid: string, { watts, celsius, usedMiB }: ReturnType<typeof readingsOf>, utilization?: number) {
    truth.plant("accel_power_watts", { uuid }, watts);
    truth.plant("accel_temperature_celsius", { uuid, sensor: "core" }, celsius);
    truth.plant("accel_memory_used_bytes", { uuid }, usedMiB * MIB);
    truth.plant("accel_utilization_ratio", { uuid }, utilization);
  }

  function migAt(tick: number) {
    return MODELS.h100Mig.mig.map((instance, slot) => {
      if (!instance) return null;
      const exists = slot > 0 || !twists.fewerInstances;
      const [percent, labels] = [
        percentOf(20 + slot, tick),
        { uuid: uuidOf(MIG_GPU), partition: `${instance.gpuInstance}` },
      ];
      truth.plant("accel_partition_memory_used_bytes", labels, exists ? percent * MIB : undefined);
      for (const lane of LANES)
        truth.plant("accel_partition_lane_active_ratio", { ...labels, lane }, exists ? percent / 100 : undefined);
      return exists ? { ...instance, usedMiB: percent, lanes: each(LANES, percent) } : null;
    });
  }

  function advanceGpu(gpu: number, tick: number) {
    const [uuid, readings, model] = [uuidOf(gpu), readingsOf(gpu, tick), MODELS[GPU_MODELS[gpu]] as SimulatedGpu];
    const { percent, watts: powerWatts, celsius: temperature, usedMiB } = readings;
    // The planted power is more than a T4 can draw, and the agent bounds a reading by the card's limit.
    const change: SimulatedGpu = {
      utilizationPercent: percent,
      powerWatts,
      powerLimitWatts: 700,
      temperature,
      usedMiB,
    };
    plant(uuid, readings, model.mig ? undefined : percent / 100);
    truth.plant("accel_temperature_celsius", { uuid, sensor: "memory" }, model.memoryTemperature);
    if (model.mig) return setGpu(gpu, { ...change, mig: migAt(tick) });

    const blank = twists.withoutLanes.has(gpu);
    for (const lane of LANES) truth.plant("accel_lane_active_ratio", { uuid, lane }, blank ? undefined : percent / 100);
    for (const [lane, key] of Object.entries(MEDIA_LANES)) {
      if (model[key] === undefined) continue;
      change[key] = percent;
      truth.plant("accel_lane_active_ratio", { uuid, lane }, percent / 100);
    }
    const noValue = model.gpm ? "NaN" : DCGM_BLANKS[tick % DCGM_BLANKS.length];
    const lanesAt = (value: number) => each(LANES, blank ? noValue : value);
    setGpu(gpu, model.gpm ? { ...change, lanes: lanesAt(percent) } : change);
    if (model.gpm) return;
    dcgm.set(gpu, twists.frozenInDcgm.has(gpu) ? { ageMs: 60_000 } : { ageMs: 0, values: lanesAt(percent / 100) });
  }

  function dieAt(npu: number, tick: number) {
    const readings = readingsOf(GPUS.length + npu, tick);
    const die = aDie(npu, { ...readings, usedBytes: readings.usedMiB * MIB });
    plant(die.uuid, readings, readings.percent / 100);
    return die;
  }

  function cardAt(npu: number, tick: number) {
    const readings = readingsOf(GPUS.length + NPUS.length + npu, tick);
    const card = aCard(npu, {
      ...readings,
      usedBytes: readings.usedMiB * MIB,
      percents: Array(8).fill(readings.percent),
    });
    plant(card.uuid, readings, readings.percent / 100);
    for (const core of card.percents.keys())
      truth.plant("accel_core_active_ratio", { uuid: card.uuid, core: `${core}` }, readings.percent / 100);
    return card;
  }

  return {
    nvml,
    dcgm,
    rebellions,
    furiosa,
    twists,
    setGpu,
    args: [...nvml.args, ...dcgm.args, ...rebellions.flags, ...furiosa.flags],
    advance(tick: number) {
      for (const gpu of GPUS) advanceGpu(gpu, tick);
      rebellions.set(NPUS.map((npu) => dieAt(npu, tick)));
      furiosa.set(NPUS.map((npu) => cardAt(npu, tick)));
    },
    raiseXid(gpu: number, xid: number) {
      truth.raiseXid(uuidOf(gpu), xid);
      setGpu(gpu, { xids: [...states[gpu].xids!, xid] });
    },
    /** Reloads the driver, which then lists these GPUs. */
    reloadWith(gpus: number[]) {
      order = gpus;
      nvml.reloadDriver(gpus.map((gpu) => states[gpu]));
    },
  };
}

export type Devices = ReturnType<typeof simulateDevices>;
