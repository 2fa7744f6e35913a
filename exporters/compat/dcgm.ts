import type { Device, Partition } from "../../agent/model/device.ts";
import type { Note } from "../../agent/model/snapshot.ts";
import { XIDS } from "../../agent/model/xids.ts";
import type { Family, LabelValue, Scope } from "../catalog/family.ts";
import type { Compat } from "./compat.ts";
import { DCGM_EXTRA_FIELDS, DCGM_EXTRA_LABELS, extraFor } from "./dcgm-extra-fields.ts";
import { DCGM_FIELDS, DCGM_LABEL_FIELDS, type DcgmField } from "./dcgm-fields.ts";
import { HOLDER_LABELS, holderLabels } from "./holders.ts";
import { type ForeignName, type ForeignValue, helpOf, inUnit } from "./units.ts";

/** One row of a counters file. */
export interface Counter {
  name: string;
  type: "gauge" | "counter" | "label";
  help?: string;
}

/** A card, or one of its MIG instances. */
interface Entity {
  device: Device;
  partition?: Partition;
}

type LabelReader = (entity: Entity) => LabelValue;

const FIELDS_BY_NAME = new Map<string, { field: DcgmField; form: ForeignName }>(
  [...DCGM_FIELDS, ...DCGM_EXTRA_FIELDS].flatMap((field) =>
    [field, field.renamed ?? field].map((form) => [form.name, { field, form }]),
  ),
);

export function defaultCounters(generation: "dcgm" | "dcgm-4.9"): Counter[] {
  const renamed = generation === "dcgm-4.9";
  const counters = DCGM_FIELDS.flatMap((field): Counter[] => {
    const form = renamed ? field.renamed : field;
    return form ? [{ name: form.name, type: field.type }] : [];
  });
  return [...counters, { name: renamed ? "DCGM_FI_SYSTEM_DRIVER_VERSION" : "DCGM_FI_DRIVER_VERSION", type: "label" }];
}

/** A field is reported for the instances or for their card, never for both, so that sums hold. */
function readingOf(field: DcgmField, { device, partition }: Entity): ForeignValue {
  const { readInstance } = field;
  if (partition) return readInstance?.(partition);
  const instancesHaveIt = readInstance && device.partitions?.some((one) => readInstance(one) !== undefined);
  return instancesHaveIt ? undefined : field.read(device);
}

function labelReader(name: string): LabelReader | undefined {
  const [, readText] = DCGM_LABEL_FIELDS.find(([names]) => names.includes(name)) ?? [];
  if (readText) return ({ device }) => readText(device);
  const extra = DCGM_EXTRA_LABELS.get(name);
  if (extra) return ({ device }) => device.extras?.[extra]?.toString();
  const known = FIELDS_BY_NAME.get(name);
  if (!known) return undefined;
  return ({ device, partition }) => {
    const reading = (partition && known.field.readInstance?.(partition)) ?? known.field.read(device);
    return reading === undefined ? undefined : String(Number(inUnit(reading, known.form.unit)));
  };
}

function entityScope(extraLabels: Map<string, LabelReader>): Scope<Entity> {
  const own = ["gpu", "UUID", "pci_bus_id", "device", "modelName", "GPU_I_PROFILE", "GPU_I_ID", "Hostname", "hostname"];
  const readers = [...extraLabels.values()];
  return {
    labels: [...own, ...extraLabels.keys(), ...HOLDER_LABELS],
    items: (snapshot) =>
      snapshot.devices
        .filter((device) => device.vendor === "nvidia")
        .flatMap((device) => [{ device }, ...(device.partitions ?? []).map((partition) => ({ device, partition }))]),
    values(entity, snapshot) {
      const { device, partition } = entity;
      return [
        String(device.index),
        device.uuid,
        device.pciBusId,
        `nvidia${device.index}`,
        device.model,
        partition?.profile,
        partition?.partition,
        snapshot.host.hostname,
        snapshot.host.hostname,
        ...readers.map((read) => read(entity)),
        ...holderLabels(snapshot, device, (held) => held === partition?.partition),
      ];
    },
  };
}

function xidLabels(xid: ForeignValue): LabelValue[] {
  return [String(xid), xid === 0 ? "No Error" : (XIDS.get(Number(xid))?.meaning ?? `XID ${xid}`)];
}

function familyOf({ name, type, help }: Counter, scope: Scope<Entity>): Family<Entity> | undefined {
  const known = FIELDS_BY_NAME.get(name);
  if (!known || type === "label") return undefined;
  const { field, form } = known;
  const isXid = field.name === "DCGM_FI_DEV_XID_ERRORS";
  return {
    name,
    type,
    help: help ?? helpOf(form),
    scope,
    labels: isXid ? ["err_code", "err_msg"] : undefined,
    read(entity, emit) {
      const value = inUnit(readingOf(field, entity), form.unit);
      if (value !== undefined) emit(value, isXid ? xidLabels(value) : undefined);
    },
  };
}

function missingNote({ name, type }: Counter): Note {
  const isText = type !== "label" && labelReader(name) !== undefined;
  return {
    detail: `${name} is in the counters file, but accelens cannot supply it${isText ? ` as a ${type}` : ""}`,
    fix: isText
      ? "Give it the type label."
      : "It is not among the fields in docs/migrating.md. Remove its row, or correct its name.",
  };
}

/** dcgm-exporter's series for these counters. Of rows with one name, the first counts. */
export function dcgmCompat(counters: readonly Counter[]): Compat {
  const asked = new Map<string, Counter>();
  for (const counter of counters) {
    const key = `${counter.name} ${counter.type === "label"}`;
    if (!asked.has(key)) asked.set(key, counter);
  }
  const extraLabels = new Map<string, LabelReader>();
  for (const { name, type } of asked.values()) {
    const read = type === "label" && labelReader(name);
    if (read) extraLabels.set(name, read);
  }
  const scope = entityScope(extraLabels);
  const compat: Compat = { families: [], notes: [], extras: [] };
  for (const counter of asked.values()) {
    const family = familyOf(counter, scope);
    const isServed = family !== undefined || (counter.type === "label" && extraLabels.has(counter.name));
    const extra = extraFor(counter.name);
    if (family) compat.families.push(family);
    if (!isServed) compat.notes.push(missingNote(counter));
    else if (extra) compat.extras?.push(extra);
  }
  return compat;
}
