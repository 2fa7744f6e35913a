import { expect, it, onTestFinished } from "vitest";
import { systemClock } from "../../common/clock.ts";
import { catalog } from "../../exporters/catalog/index.ts";
import { startServer } from "../../exporters/http/server.ts";
import { aDevice, aSnapshot } from "../support/builders.ts";

/** A server whose rounds the test makes: so many devices, each drawing `watts`. */
async function serveRounds() {
  const listeners = [];
  let snapshot = aSnapshot();
  const agent = { snapshot: () => snapshot, ready: () => true, subscribe: (listener) => listeners.push(listener) };
  const server = await startServer(agent as never, catalog({ perProcess: false }), { host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  const round = (count: number, watts: number) => {
    const devices = Array.from({ length: count }, (_, index) =>
      aDevice({ device: `gpu${index}`, uuid: `GPU-${index}`, powerWatts: watts }),
    );
    snapshot = aSnapshot({ at: systemClock.now(), devices });
    for (const listener of listeners) listener(snapshot);
  };
  return { url: `${server.url}/metrics`, round };
}

const powers = (body: string) => Array.from(body.matchAll(/^accel_power_watts\{.*\} (\d+)$/gm), ([, value]) => +value);

it("serves each round's own values as the node grows and shrinks", async () => {
  const { url, round } = await serveRounds();
  for (const [watts, count] of [1, 1, 40, 40, 2, 4000, 4000, 3, 3].entries()) {
    round(count, watts);
    expect(powers(await (await fetch(url)).text())).toEqual(Array(count).fill(watts));
  }
});

const OPENMETRICS = "application/openmetrics-text";

it.each([
  [`${OPENMETRICS};version=1.0.0,${OPENMETRICS};version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5`, OPENMETRICS],
  [`${OPENMETRICS};version=1.0.0;escaping=allow-utf-8;q=0.5,text/plain;q=0.4,*/*;q=0.1`, OPENMETRICS],
  ["application/vnd.google.protobuf;encoding=delimited,Application/OpenMetrics-Text;q=0.1", OPENMETRICS],
  [`${OPENMETRICS};q=0.2, text/plain;version=0.0.4;q=0.9`, "text/plain"],
  [`${OPENMETRICS};q=0`, "text/plain"],
  ["*/*", "text/plain"],
  ["text/html", "text/plain"],
])("answers Accept: %s with %s", async (accept, type) => {
  const { url, round } = await serveRounds();
  round(1, 1);
  expect((await fetch(url, { headers: { accept } })).headers.get("content-type").split(";")[0]).toBe(type);
});

it.each([
  ["gzip", "gzip"],
  ["br, GZIP;q=0.5", "gzip"],
  ["gzip;q=0", null],
  ["identity", null],
  ["", null],
])("answers Accept-Encoding: %s with %s", async (offer, encoding) => {
  const { url, round } = await serveRounds();
  round(1, 1);
  expect((await fetch(url, { headers: { "accept-encoding": offer } })).headers.get("content-encoding")).toBe(encoding);
});
