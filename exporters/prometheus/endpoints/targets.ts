import type { EndpointSample } from "../../../agent/model/endpoint.ts";
import type { Engine } from "../../../agent/model/workload.ts";
import { hostPort, isLoopback, normalAddress } from "../../../agent/sources/inference/discovery/sockets.ts";

/** One entry of Prometheus's HTTP service discovery. */
export interface TargetGroup {
  targets: string[];
  labels: Record<string, string>;
}

/** How the Prometheus that asks has reached the agent. */
export interface Approach {
  scheme: string;
  /** As it named the agent, with the port. */
  host: string;
  /** The agent's end of the connection. */
  localAddress: string;
}

/** Where that Prometheus can reach the endpoint without the agent. */
function directAddress({ endpoint, reach }: EndpointSample, { localAddress }: Approach): string | undefined {
  const { host, port } = new URL(endpoint.url);
  const local = normalAddress(localAddress);
  if (reach === "network" || (isLoopback(local) && (reach === "node" || reach === "any-ipv4"))) return host;
  return reach === "any-ipv4" && !local.includes(":") ? hostPort(local, Number(port || 80)) : undefined;
}

/** An endpoint that the asker cannot reach, such as one on the node's loopback, is offered through the agent. */
export function targetGroupOf(sample: EndpointSample, approach: Approach, engine?: Engine): TargetGroup {
  const { endpoint, namespace = engine?.namespace, pod = engine?.pod, url } = sample.endpoint;
  const { protocol, pathname } = new URL(url);
  const direct = directAddress(sample, approach);
  const labels = {
    endpoint,
    namespace,
    pod,
    __meta_accelens_engine: engine?.engine,
    __meta_accelens_model: engine?.model,
    __meta_accelens_role: engine?.role,
    ...(direct
      ? { __scheme__: protocol.slice(0, -1), __metrics_path__: pathname }
      : { __scheme__: approach.scheme, __metrics_path__: "/metrics/endpoints", __param_endpoint: endpoint }),
  };
  const known = Object.entries(labels).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return { targets: [direct ?? approach.host], labels: Object.fromEntries(known) };
}
