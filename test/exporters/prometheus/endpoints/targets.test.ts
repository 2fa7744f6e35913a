import { expect, it } from "vitest";
import { targetGroupOf } from "../../../../exporters/prometheus/endpoints/targets.ts";

it.each([
  ["network", "10.244.0.5:8000", "192.0.2.7", "10.244.0.5:8000"],
  ["any-ipv4", "127.0.0.1:8000", "::ffff:192.0.2.7", "192.0.2.7:8000"],
  ["any-ipv4", "127.0.0.1:8000", "2001:db8::7", undefined],
  ["node", "127.0.0.1:8000", "192.0.2.7", undefined],
  ["node", "127.0.0.1:8000", "::1", "127.0.0.1:8000"],
  ["agent", "10.244.0.5:8000", "127.0.0.1", undefined],
] as const)("offers a %s endpoint at %s to a Prometheus that came in on %s", (reach, address, localAddress, direct) => {
  const endpoint = {
    endpoint: address,
    url: `http://${address}/stats`,
    origin: "discovered",
    up: true,
    at: 0,
  } as const;
  const group = targetGroupOf({ endpoint, engines: [], reach }, { scheme: "https", host: "node-1:9430", localAddress });
  const through = { __scheme__: "https", __metrics_path__: "/metrics/endpoints", __param_endpoint: address };
  expect(group).toEqual({
    targets: [direct ?? "node-1:9430"],
    labels: { endpoint: address, ...(direct ? { __scheme__: "http", __metrics_path__: "/stats" } : through) },
  });
});
