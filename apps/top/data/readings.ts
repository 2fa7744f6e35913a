import type { Device } from "../../../agent/model/device.ts";
import type { Endpoint } from "../../../agent/model/endpoint.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Engine } from "../../../agent/model/workload.ts";
import { ratioOf } from "../../../common/figures.ts";
import { fullestKv } from "./device-summary.ts";
import * as kinds from "./kinds.ts";
import { ownersOf } from "./owners.ts";

/** What a chart is about. */
export interface Subject {
  id: string;
  name: string;
  scope: "host" | "device" | "engine" | "endpoint" | "workload";
}

export interface Readings {
  subject: Subject;
  values: [kinds.Kind, number | undefined][];
}

export const HOST: Subject = { id: "host", name: "host", scope: "host" };

export function deviceSubject(device: Device): Subject {
  return { id: `device:${device.uuid}`, name: device.device, scope: "device" };
}

export function engineSubject(engine: Engine): Subject {
  const name = [engine.engine, engine.endpoint, engine.model, engine.rank && `rank ${engine.rank}`];
  return { id: `engine:${engine.id}`, name: name.filter(Boolean).join(" "), scope: "engine" };
}

/** Quoted, so that one workload's ids are never the start of another's. */
export function shareId(workload: string, uuid: string): string {
  return `workload:${JSON.stringify(workload)}:${uuid}`;
}

function readAll<T>(readers: readonly kinds.Reader<T>[], source: T): Readings["values"] {
  return readers.map((reader) => [reader, reader.read(source)]);
}

function deviceReadings(device: Device, snapshot: Snapshot): Readings {
  const values = readAll(kinds.DEVICE_READERS, device);
  values.push([kinds.KV, fullestKv(snapshot.engines.filter((engine) => engine.devices.includes(device.uuid)))]);
  for (const [core, active] of Object.entries(device.cores ?? {})) values.push([kinds.coreKind(core), active]);
  for (const { partition, lanes, memoryUsedBytes, memoryTotalBytes } of device.partitions ?? []) {
    values.push([kinds.partitionKind(partition, "SM"), lanes?.sm]);
    values.push([kinds.partitionKind(partition, "VRAM"), ratioOf(memoryUsedBytes, memoryTotalBytes)]);
  }
  return { subject: deviceSubject(device), values };
}

/** An endpoint's plain series, with its counters as rates since `before`, its previous reading. */
function endpointReadings(endpoint: Endpoint, before: Endpoint | undefined): Readings {
  const earlier = new Map(before?.series?.map(({ name, value }) => [name, value]));
  const seconds = (endpoint.at - (before?.at ?? endpoint.at)) / 1000;
  const values: Readings["values"] = (endpoint.series ?? []).map(({ name, kind, value }, hue) => {
    const id = `endpoint:${name}`;
    if (kind === "gauge") return [{ id, label: name, unit: "count", hue }, value];
    const growth = value - (earlier.get(name) ?? Number.NaN);
    return [{ id, label: name, unit: "/s", hue }, seconds > 0 && growth >= 0 ? growth / seconds : undefined];
  });
  return { subject: { id: `endpoint:${endpoint.endpoint}`, name: endpoint.endpoint, scope: "endpoint" }, values };
}

/** Gives every series of each snapshot in turn, the most important subjects first. */
export function createReader(): (snapshot: Snapshot) => Readings[] {
  let endpoints = new Map<string, { endpoint: Endpoint; readings: Readings }>();
  return (snapshot) => {
    endpoints = new Map(
      snapshot.endpoints.map((endpoint) => {
        const last = endpoints.get(endpoint.endpoint);
        // Endpoints are read less often than snapshots are made, so one reading is seen several times.
        const same = last?.endpoint.at === endpoint.at && endpoint.series !== undefined;
        return [endpoint.endpoint, same ? last : { endpoint, readings: endpointReadings(endpoint, last?.endpoint) }];
      }),
    );
    const names = new Map(snapshot.devices.map((device) => [device.uuid, device.device]));
    return [
      { subject: HOST, values: readAll(kinds.HOST_READERS, snapshot.host) },
      ...snapshot.devices.map((device) => deviceReadings(device, snapshot)),
      ...snapshot.engines.map((engine): Readings => {
        const kv = engine.devices.length > 0 ? kinds.ENGINE_KV : kinds.KV;
        return {
          subject: engineSubject(engine),
          values: [[kv, engine.kvUsage], ...readAll(kinds.ENGINE_READERS, engine)],
        };
      }),
      ...[...endpoints.values()].map(({ readings }) => readings),
      ...ownersOf(snapshot).flatMap(({ id, name, shares }) =>
        shares.map((share): Readings => {
          const title = `${name} on ${names.get(share.uuid) ?? share.uuid}`;
          const subject: Subject = { id: shareId(id, share.uuid), name: title, scope: "workload" };
          return { subject, values: readAll(kinds.SHARE_READERS, share) };
        }),
      ),
    ];
  };
}
