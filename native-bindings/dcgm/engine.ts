import { ENTITY, FIELD, isUnknownCall, MAX_ENTITIES, STATUS } from "./constants.ts";
import type { DcgmLibrary } from "./library.ts";
import * as structs from "./structs.ts";

/** Early DCGM 3 answers from a 16 KB buffer, at 32 bytes a value. This also keeps ours to 1 MB. */
const MAX_VALUES_PER_QUERY = 256;
const MAX_GPUS = 32;
const EMPTY_GROUP = 1;
const LIVE = 1;
const AUTOMATIC = 1;

export interface HostAddress {
  /** `host:port`, or the path of a socket. */
  address: string;
  isUnixSocket: boolean;
}

export function libraryVersion(dcgm: DcgmLibrary): string | undefined {
  const info = structs.versionQuery();
  return dcgm.attempt("dcgmVersionInfo", info) === STATUS.ok ? structs.versionOf(info) : undefined;
}

/** A host engine, embedded or connected to. Its methods throw `DcgmError`. */
export class Engine {
  readonly #dcgm: DcgmLibrary;
  readonly #handle: bigint;
  /** Undoes all that was created, last first. */
  readonly #undo: (() => void)[];
  #values = Buffer.alloc(0);

  private constructor(dcgm: DcgmLibrary, handle: bigint, leave: "dcgmDisconnect" | "dcgmStopEmbedded") {
    this.#dcgm = dcgm;
    this.#handle = handle;
    this.#undo = [() => dcgm.attempt(leave, handle)];
  }

  static connect(dcgm: DcgmLibrary, { address, isUnixSocket }: HostAddress, timeoutMs: number): Engine {
    const handle = Buffer.alloc(8);
    dcgm.call("dcgmConnect_v2", address, structs.connectParams(timeoutMs, isUnixSocket), handle);
    return new Engine(dcgm, handle.readBigUInt64LE(), "dcgmDisconnect");
  }

  static embed(dcgm: DcgmLibrary): Engine {
    const params = structs.embeddedParams();
    try {
      dcgm.call("dcgmStartEmbedded_v2", params);
      return new Engine(dcgm, structs.embeddedHandle(params), "dcgmStopEmbedded");
    } catch (error) {
      if (!isUnknownCall(error)) throw error;
    }
    const handle = Buffer.alloc(8);
    dcgm.call("dcgmStartEmbedded", AUTOMATIC, handle);
    return new Engine(dcgm, handle.readBigUInt64LE(), "dcgmStopEmbedded");
  }

  /** DCGM's GPU ids by UUID. They are not NVML's indexes. */
  gpus(): Map<string, number> {
    const ids = new Uint32Array(MAX_GPUS);
    const count = new Int32Array(1);
    this.#dcgm.call("dcgmGetAllSupportedDevices", this.#handle, ids, count);
    const entities = Array.from(ids.subarray(0, count[0]), (id) => ({ kind: ENTITY.gpu, id }));
    const uuids = this.#query(entities, [FIELD.uuid], LIVE).filter(({ status }) => status === STATUS.ok);
    return new Map(uuids.flatMap(({ entity, value }) => (typeof value === "string" ? [[value, entity.id]] : [])));
  }

  gpuInstances(): structs.GpuInstance[] {
    const query = structs.hierarchyQuery();
    this.#dcgm.call("dcgmGetGpuInstanceHierarchy", this.#handle, query);
    return structs.gpuInstancesOf(query);
  }

  metricGroups(gpu: number): structs.MetricGroup[] {
    const query = structs.metricGroupsQuery(gpu);
    this.#dcgm.call("dcgmProfGetSupportedMetricGroups", this.#handle, query);
    return structs.metricGroupsOf(query);
  }

  /** Has DCGM sample these fields until `close`. A failure leaves nothing behind. */
  watch(entities: readonly structs.Entity[], fields: readonly number[], periodMs: number): void {
    const dcgm = this.#dcgm;
    const handle = this.#handle;
    const depth = this.#undo.length;
    // Names are unique in a host engine, and agents in different containers can have the same PID.
    const name = `accelens-${Math.random().toString(36).slice(2)}`;
    const id = Buffer.alloc(8);
    try {
      dcgm.call("dcgmGroupCreate", handle, EMPTY_GROUP, name, id);
      const group = id.readBigUInt64LE();
      this.#undo.push(() => dcgm.attempt("dcgmGroupDestroy", handle, group));
      for (const entity of entities) dcgm.call("dcgmGroupAddEntity", handle, group, entity.kind, entity.id);

      dcgm.call("dcgmFieldGroupCreate", handle, fields.length, Uint16Array.from(fields), name, id);
      const fieldGroup = id.readBigUInt64LE();
      this.#undo.push(() => dcgm.attempt("dcgmFieldGroupDestroy", handle, fieldGroup));

      const keepSeconds = Math.max(30, (4 * periodMs) / 1000);
      dcgm.call("dcgmWatchFields", handle, group, fieldGroup, Math.round(periodMs * 1000), keepSeconds, 0);
      this.#undo.push(() => dcgm.attempt("dcgmUnwatchFields", handle, group, fieldGroup));
    } catch (error) {
      this.#unwind(depth);
      throw error;
    }
  }

  /** The cached value of each field of each entity, in no promised order. */
  latest(entities: readonly structs.Entity[], fields: readonly number[]): structs.FieldValue[] {
    return this.#query(entities, fields, 0);
  }

  close(): void {
    this.#unwind(0);
  }

  #unwind(depth: number): void {
    for (const undo of this.#undo.splice(depth).reverse()) undo();
  }

  #query(entities: readonly structs.Entity[], fields: readonly number[], flags: number): structs.FieldValue[] {
    const found: structs.FieldValue[] = [];
    const step = Math.min(MAX_ENTITIES, Math.floor(MAX_VALUES_PER_QUERY / fields.length));
    const fieldIds = Uint16Array.from(fields);
    for (let start = 0; start < entities.length; start += step) {
      const some = entities.slice(start, start + step);
      const count = some.length * fields.length;
      if (this.#values.length < count * structs.VALUE_BYTES) this.#values = Buffer.alloc(count * structs.VALUE_BYTES);
      structs.clearValues(this.#values, count);
      const what = [structs.entityPairs(some), some.length, fieldIds, fields.length];
      this.#dcgm.call("dcgmEntitiesGetLatestValues", this.#handle, ...what, flags, this.#values);
      for (let index = 0; index < count; index++) found.push(structs.valueAt(this.#values, index));
    }
    return found;
  }
}
