import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { inflateSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { describe, expect, it, onTestFinished } from "vitest";
import { differences, replay } from "../captures/replay.ts";
import { run } from "../support/command.ts";
import { fixture, fixtureJson, output, SCREEN, tablesOf } from "./read.ts";

/** The snapshots of a recording, decoded as the manual describes version 1. */
function decodeRecording(file: Buffer) {
  const snapshots: any[] = [];
  let dictionary: Buffer | undefined;
  let position = "accelens-recording 1\n".length;
  while (position < file.length) {
    const isKeyFrame = file.toString("latin1", position, position + 1) === "K";
    const end = position + 12 + file.readUInt32BE(position + 7);
    const json = inflateSync(file.subarray(position + 12, end), { dictionary });
    if (isKeyFrame) dictionary = json.subarray(-32768);
    snapshots.push(JSON.parse(json.toString()));
    position = end;
  }
  return snapshots;
}

function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** The same value, with each number replaced by a matcher that allows for another order of arithmetic. */
function roughly(value: any): any {
  if (typeof value === "number") return expect.closeTo(value, 6);
  if (Array.isArray(value)) return value.map(roughly);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, roughly(item)]));
}

describe("what 0.1.0 stored opens whole", () => {
  it("plays every frame of its recording, with every figure", async () => {
    const snapshots = decodeRecording(readFileSync(fixture("demo.rec")));
    // The 61st frame is the second key frame.
    expect(snapshots.length).toBeGreaterThan(61);

    const { code, stdout, stderr } = await run(["top", "--replay", fixture("demo.rec"), "--tab=table"], {
      env: SCREEN,
    });
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    const tables = tablesOf(stdout);
    expect(tables).toHaveLength(snapshots.length);

    for (const [frame, { devices }] of snapshots.entries()) {
      for (const { device, utilization } of devices) {
        const shown = Number.parseFloat(tables[frame][`${device}: util`]);
        expect(Math.abs(shown - 100 * utilization), `${device} in frame ${frame}`).toBeLessThan(0.051);
      }
    }
    for (const [row, released] of Object.entries<(string | null)[]>(fixtureJson("demo-tables.json"))) {
      const shown = tables.map((table, frame) => (released[frame] === null ? null : table[row]));
      expect(shown, row).toEqual(released);
    }
  });

  it("shows the snapshot of an agent that still runs it", async () => {
    const snapshot = fixtureJson("snapshot.json");
    const authorization = `Basic ${Buffer.from("watcher:secret").toString("base64")}`;
    const agent = createServer((request, response) => {
      const path = request.url?.split("?")[0];
      if (request.headers.authorization !== authorization) return response.writeHead(401).end();
      if (path !== "/api/v1/snapshot" && path !== "/api/v1/history") return response.writeHead(404).end();
      const body = path === "/api/v1/snapshot" ? snapshot : { version: 1, snapshots: [snapshot] };
      response.writeHead(200, { "content-type": "application/json; charset=utf-8" }).end(JSON.stringify(body));
    });
    await once(agent.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => agent.close().closeAllConnections());
    const from = [`--from=127.0.0.1:${(agent.address() as AddressInfo).port}`, "--from-user=watcher"];
    const show = (tab: string) =>
      output(["top", ...from, "--once", `--tab=${tab}`], { ...SCREEN, ACCELENS_FROM_PASSWORD: "secret" });

    expect(tablesOf(await show("table"))[0]).toMatchObject(fixtureJson("snapshot-table.json"));
    const screens = [await show("health"), await show("workloads"), await show("engines")].join("\n");
    const texts = [
      snapshot.host.hostname,
      ...snapshot.devices.map((device: any) => device.device),
      ...snapshot.workloads.map((workload: any) => workload.name),
      ...snapshot.engines.map((engine: any) => engine.model),
      ...snapshot.findings.map((finding: any) => finding.summary),
      ...snapshot.sources.map((source: any) => source.detail),
    ];
    expect(texts.filter((text) => !screens.includes(text))).toEqual([]);
  });

  it("analyses every measured row of its probe results", async () => {
    const { runs } = JSON.parse(await output(["analyze", fixture("probe"), "--json"]));
    // The analysis repeats the manifest without its turns, which it sums up as each step's readings.
    const { turns: _turns, ...manifest } = fixtureJson("probe/manifest.json");
    expect(runs[0].manifest).toMatchObject(manifest);

    const keyOf = ({ experiment, target, step }: any) => `${experiment}/${target}/${step}`;
    const steps = new Map<string, any>(
      runs[0].experiments.flatMap((experiment: any) => experiment.steps).map((step: any) => [keyOf(step), step]),
    );
    const rows = Object.keys(manifest.rows)
      .flatMap((experiment) => parse<any>(readFileSync(fixture(`probe/${experiment}.csv`)), { columns: true }))
      .filter((row) => row.phase === "measure");
    expect(rows.length).toBeGreaterThan(300);
    for (const key of new Set(rows.map(keyOf))) {
      const own = rows.filter((row) => keyOf(row) === key);
      const figure = (column: string) => ({ median: { value: median(own.map((row) => Number(row[column]))) } });
      const expected = { ttftMs: figure("ttft_ms"), e2eMs: figure("e2e_ms"), requests: own.length };
      expect(steps.get(key), key).toMatchObject(roughly(expected));
    }
    for (const step of fixtureJson("probe-steps.json")) {
      expect(steps.get(keyOf(step)), keyOf(step)).toMatchObject(roughly(step));
    }
  });

  it("replays its capture to the same devices", async () => {
    const capture = fixtureJson("capture.json");
    expect(capture.devices).toHaveLength(5);
    expect(differences(capture.devices, await replay(capture))).toEqual([]);
  });
});
