import { expect, it } from "vitest";
import { aDevice } from "../../support/builders.ts";
import { scrape } from "./scrape.ts";

const die = (index: number, fields = {}) =>
  aDevice({ vendor: "rebellions", uuid: `die-${index}`, index, card: "atom", model: "RBLN-CA22", ...fields });

it("serves each card once, under the protocol's names and labels", async () => {
  const devices = [
    aDevice({ index: 3, model: "NVIDIA H100 80GB HBM3", powerWatts: 350, counters: { energyJoules: 7000 } }),
    die(4, { powerWatts: 90, counters: { energyJoules: 180 } }),
    die(5),
    aDevice({ vendor: "furiosa", uuid: "npu", architecture: "rngd", up: false }),
  ];
  const metrics = await scrape({ compat: "airm" }, { devices });
  const gpu = 'component="accelens",scope="card",accelerator="node-1/nvidia:3",vendor="nvidia",model="H100-80GB-HBM3"';
  const atom = 'component="accelens",scope="card",accelerator="node-1/rebellions:4",vendor="rebellions",model="ATOM"';
  expect(metrics.text.split("\n").filter((line) => line.startsWith("airm_"))).toEqual([
    `airm_power_w{${gpu}} 350`,
    `airm_power_w{${atom}} 90`,
    `airm_energy_j{${gpu}} 7000`,
    `airm_energy_j{${atom}} 180`,
    'airm_accelerators{component="accelens",vendor="nvidia",model="H100-80GB-HBM3"} 1',
    'airm_accelerators{component="accelens",vendor="rebellions",model="ATOM"} 2',
    'airm_accelerators{component="accelens",vendor="furiosa",model="RNGD"} 0',
  ]);
});

it("keeps a card's name when another die takes over its power, and serves no energy that lacks a part", async () => {
  const devices = [die(4, { up: false }), die(5, { powerWatts: 70, counters: { energyJoules: 5 } })];
  const metrics = await scrape({ compat: "airm" }, { devices });
  expect(metrics.value("airm_power_w", { accelerator: "node-1/rebellions:4" })).toBe(70);
  expect(metrics.all("airm_energy_j")).toEqual([]);
});
