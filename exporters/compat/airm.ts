import type { Device } from "../../agent/model/device.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import { type Family, familiesOf, type Scope } from "../catalog/family.ts";
import type { Compat } from "./compat.ts";
import { type ForeignName, helpOf } from "./units.ts";

/** The protocol's label for the program that measured a series. */
const COMPONENT = "accelens";

const POWER: ForeignName = { name: "airm_power_w", unit: "W", ours: "power_watts" };
const ENERGY: ForeignName = { name: "airm_energy_j", unit: "J", ours: "energy_joules_total" };
const COUNT: ForeignName = { name: "airm_accelerators", unit: "", ours: "device_up" };

export const AIRM_NAMES: readonly ForeignName[] = [POWER, ENERGY, COUNT];

/** As the protocol's own node daemon spells it: `RNGD`, `ATOM`, or a product name such as `H100-80GB-HBM3`. */
function modelLabel({ model, architecture, vendor }: Device): string | undefined {
  if (vendor === "furiosa") return (architecture ?? model)?.toUpperCase();
  if (model?.toUpperCase() === "RBLN-CA22") return "ATOM";
  return model?.replace(/^NVIDIA /, "").replaceAll(" ", "-");
}

/** The dies of a card, in the order of their indexes. */
function cardsOf({ devices }: Snapshot): [Device, ...Device[]][] {
  const cards = new Map<string, [Device, ...Device[]]>();
  for (const device of devices) {
    const dies = cards.get(device.card);
    if (dies) dies.push(device);
    else cards.set(device.card, [device]);
  }
  return [...cards.values()];
}

/** A card is named after its first die, whichever of them carries its power reading. */
const cards: Scope<[Device, ...Device[]]> = {
  labels: ["component", "scope", "accelerator", "vendor", "model"],
  items: cardsOf,
  values: ([first], { host }) => [
    COMPONENT,
    "card",
    `${host.hostname ?? ""}/${first.vendor}:${first.index}`,
    first.vendor,
    modelLabel(first),
  ],
};

interface ModelCount {
  vendor: string;
  model?: string;
  devicesUp: number;
}

const models: Scope<ModelCount> = {
  labels: ["component", "vendor", "model"],
  items({ devices }) {
    const counts = new Map<string, ModelCount>();
    for (const device of devices) {
      const model = modelLabel(device);
      const count = counts.get(`${device.vendor}/${model}`) ?? { vendor: device.vendor, model, devicesUp: 0 };
      counts.set(`${device.vendor}/${model}`, count);
      if (device.up) count.devicesUp++;
    }
    return [...counts.values()];
  },
  values: ({ vendor, model }) => [COMPONENT, vendor, model],
};

/** A die that is down shows no total, and a sum without it could look like a counter that was reset. */
function cardEnergy(dies: readonly Device[]): number | undefined {
  const totals = dies.flatMap(({ counters }) => counters.energyJoules ?? []);
  if (totals.length === 0 || dies.some(({ up }) => !up)) return undefined;
  return totals.reduce((sum, joules) => sum + joules, 0);
}

const FAMILIES: Family[] = [
  ...familiesOf(cards, [
    {
      name: POWER.name,
      type: "gauge",
      help: helpOf(POWER),
      read: (dies, emit) => emit(dies.find(({ powerWatts }) => powerWatts !== undefined)?.powerWatts),
    },
    { name: ENERGY.name, type: "counter", help: helpOf(ENERGY), read: (dies, emit) => emit(cardEnergy(dies)) },
  ]),
  ...familiesOf(models, [
    {
      name: COUNT.name,
      type: "gauge",
      help: "Devices of this vendor and model that are up.",
      read: ({ devicesUp }, emit) => emit(devicesUp),
    },
  ]),
];

export const AIRM: Compat = { families: FAMILIES, notes: [] };
