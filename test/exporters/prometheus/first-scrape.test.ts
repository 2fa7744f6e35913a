import { expect, it, onTestFinished } from "vitest";
import { systemClock } from "../../../common/clock.ts";
import { ACCOUNT_FAMILIES } from "../../../exporters/catalog/accounts.ts";
import { startServer } from "../../../exporters/http/server.ts";
import { SCRAPER_MEMORY_MS } from "../../../exporters/prometheus/first-scrape.ts";
import { aDevice, aSnapshot } from "../../support/builders.ts";
import { parseMetrics } from "../../support/metrics.ts";

/** Gives a function that scrapes, as a client and at a second, the time of an allocation that began at second 10. */
async function serveAnAllocation() {
  const start = systemClock.now();
  let snapshot = aSnapshot();
  const agent = { snapshot: () => snapshot, ready: () => true, subscribe: () => {} };
  const server = await startServer(agent as never, ACCOUNT_FAMILIES, { host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  return async (client: string, second: number) => {
    const holder = { uuid: "GPU-0", namespace: "ml", pod: "job", container: "main" };
    const account = { ...holder, openedAt: start + 10_000, seconds: second - 10, unmeasuredSeconds: 0 };
    snapshot = aSnapshot({ at: start + second * 1000, devices: [aDevice()], accounts: second < 10 ? [] : [account] });
    const response = await fetch(`${server.url}/metrics`, { headers: { "user-agent": client } });
    return parseMetrics(await response.text()).value("accel_allocation_seconds_total");
  };
}

it("shows a new account at 0 to both servers of a pair, and then its whole total", async () => {
  const scrape = await serveAnAllocation();
  const seen = [];
  for (const [turn, second] of [1, 8, 16, 23, 31, 38].entries()) seen.push(await scrape(`server-${turn % 2}`, second));
  expect(seen).toEqual([undefined, undefined, 0, 0, 21, 28]);
});

it("stops waiting for a client that came once", async () => {
  const scrape = await serveAnAllocation();
  await scrape("curl", 1);
  expect(await scrape("server", 100)).toBe(0);
  const later = 2 + SCRAPER_MEMORY_MS / 1000;
  expect(await scrape("server", later)).toBe(later - 10);
});
