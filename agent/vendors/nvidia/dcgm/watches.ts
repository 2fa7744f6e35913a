import { maxAgeMs } from "../../../../common/clock.ts";
import { DcgmError, ENTITY, isUnknownCall, MAX_ENTITIES, STATUS } from "../../../../native-bindings/dcgm/constants.ts";
import type { Engine } from "../../../../native-bindings/dcgm/engine.ts";
import type { Entity, FieldValue, GpuInstance } from "../../../../native-bindings/dcgm/structs.ts";
import type { DeviceSupplement } from "../../../model/device.ts";
import {
  addActivity,
  addThroughput,
  currentNumber,
  fieldSets,
  GUESSED_SETS,
  lanesAmong,
  whyNoValues,
} from "./fields.ts";
import { type Problem, problemOf } from "./problems.ts";
import type { GpuReport, WantedGpu } from "./protocol.ts";

/** A wanted GPU as DCGM knows it. */
interface Gpu extends WantedGpu {
  entity: Entity;
  instances: GpuInstance[];
  sets: number[][];
}

interface Watch {
  gpus: Gpu[];
  entities: Entity[];
  fields: number[];
}

/** These problems hold for every GPU, and each watch can take half a minute to fail with them, so one try is enough. */
const MACHINE_WIDE: readonly Problem["kind"][] = ["in_use", "paused", "no_permission", "unreachable", "full"];

/** A watch that fails with one of these may work with fewer fields. */
const TOO_MANY: readonly number[] = [STATUS.multiPass, STATUS.notSupported, STATUS.profilingNotSupported];

function entitiesOf(gpus: readonly Gpu[]): Entity[] {
  return gpus.flatMap((gpu) => [gpu.entity, ...gpu.instances.map(({ entity }) => entity)]);
}

function keyOf({ kind, id }: Entity): number {
  return id * 16 + kind;
}

/** Profiling needs identical GPUs in a group. */
function groupsOf(gpus: readonly Gpu[]): Gpu[][] {
  const likeness = (gpu: Gpu): string => `${gpu.model} ${gpu.instances.length > 0} ${gpu.sets.join(";")}`;
  const groups: Gpu[][] = [];
  for (const gpu of gpus) {
    const fits = (group: Gpu[]): boolean =>
      group.every((other) => likeness(other) === likeness(gpu)) && entitiesOf([...group, gpu]).length <= MAX_ENTITIES;
    const group = groups.find(fits);
    if (group) group.push(gpu);
    else groups.push([gpu]);
  }
  return groups;
}

/** The profiling fields that one engine samples for us. */
export class Watches {
  readonly #engine: Engine;
  readonly #periodMs: number;
  readonly #watches: Watch[] = [];

  constructor(engine: Engine, periodMs: number) {
    this.#engine = engine;
    this.#periodMs = periodMs;
  }

  add(wanted: readonly WantedGpu[]): GpuReport[] {
    const ids = new Map([...this.#engine.gpus()].map(([uuid, id]) => [uuid.toLowerCase(), id]));
    const instances = wanted.some(({ partitions }) => partitions.length > 0) ? this.#instances() : [];
    const refused: GpuReport[] = [];
    const gpus: Gpu[] = [];
    for (const gpu of wanted) {
      const found = this.#find(gpu, ids.get(gpu.uuid.toLowerCase()), instances);
      if ("kind" in found) refused.push({ uuid: gpu.uuid, problem: found });
      else gpus.push(found);
    }
    return [...refused, ...groupsOf(gpus).flatMap((group) => this.#watchGroup(group))];
  }

  read(): GpuReport[] {
    return this.#watches.flatMap(({ gpus, entities, fields }) => {
      const values = new Map<number, FieldValue[]>(entities.map((entity) => [keyOf(entity), []]));
      for (const value of this.#engine.latest(entities, fields)) {
        if (fields.includes(value.field)) values.get(keyOf(value.entity))?.push(value);
      }
      const now = Date.now();
      return gpus.map((gpu) => this.#reportOf(gpu, (entity) => values.get(keyOf(entity)) ?? [], now));
    });
  }

  /** Without the hierarchy, whole GPUs can still be watched. */
  #instances(): GpuInstance[] {
    try {
      return this.#engine.gpuInstances();
    } catch (error) {
      if (error instanceof DcgmError) return [];
      throw error;
    }
  }

  #fieldSets(id: number): number[][] {
    try {
      return fieldSets(this.#engine.metricGroups(id));
    } catch (error) {
      if (isUnknownCall(error)) return GUESSED_SETS;
      throw error;
    }
  }

  #find(gpu: WantedGpu, id: number | undefined, all: readonly GpuInstance[]): Gpu | Problem {
    if (id === undefined) return { kind: "unknown_gpu" };
    try {
      const sets = this.#fieldSets(id);
      const instances = all.filter((one) => one.gpu === id && gpu.partitions.includes(String(one.nvmlId)));
      return sets.length > 0 ? { ...gpu, entity: { kind: ENTITY.gpu, id }, instances, sets } : { kind: "unsupported" };
    } catch (error) {
      return problemOf(error);
    }
  }

  #watchGroup(gpus: Gpu[]): GpuReport[] {
    const sets = gpus[0]?.sets ?? [];
    try {
      const fields = this.#watchLargest(gpus, sets);
      const droppedLanes = lanesAmong(sets[0]?.filter((field) => !fields.includes(field)) ?? []);
      return gpus.map(({ uuid, instances, partitions }) => {
        return { uuid, droppedLanes, lacksInstances: instances.length < partitions.length };
      });
    } catch (error) {
      const problem = problemOf(error);
      // One GPU that is lost, or differs from its namesakes, must not cost the others their lanes.
      if (gpus.length > 1 && !MACHINE_WIDE.includes(problem.kind))
        return gpus.flatMap((gpu) => this.#watchGroup([gpu]));
      return gpus.map(({ uuid }) => ({ uuid, problem }));
    }
  }

  #watchLargest(gpus: Gpu[], [fields = [], ...smaller]: number[][]): number[] {
    const entities = entitiesOf(gpus);
    try {
      this.#engine.watch(entities, fields, this.#periodMs);
    } catch (error) {
      const tooMany = error instanceof DcgmError && TOO_MANY.includes(error.status);
      if (tooMany && smaller.length > 0) return this.#watchLargest(gpus, smaller);
      throw error;
    }
    this.#watches.push({ gpus, entities, fields });
    return fields;
  }

  #reportOf(gpu: Gpu, valuesOf: (entity: Entity) => FieldValue[], now: number): GpuReport {
    const supplement: DeviceSupplement = { uuid: gpu.uuid, laneSource: "dcgm" };
    const maxAge = maxAgeMs(this.#periodMs);
    let measured = false;
    for (const value of valuesOf(gpu.entity)) {
      const number = currentNumber(value, now, maxAge);
      if (number === undefined) continue;
      if (addActivity(supplement, value.field, number)) measured = true;
      else addThroughput(supplement, value.field, number);
    }
    for (const { entity, nvmlId } of gpu.instances) {
      const activity = {};
      supplement.partitions = { ...supplement.partitions, [nvmlId]: activity };
      for (const value of valuesOf(entity)) {
        const number = currentNumber(value, now, maxAge);
        if (number !== undefined && addActivity(activity, value.field, number)) measured = true;
      }
    }
    if (measured) return { uuid: gpu.uuid, supplement };
    return { uuid: gpu.uuid, problem: whyNoValues(entitiesOf([gpu]).flatMap(valuesOf)) };
  }
}
