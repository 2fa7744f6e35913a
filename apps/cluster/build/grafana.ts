import type { ClusterRoute, Picture } from "../picture/types/index.ts";
import type { ServiceObject } from "./objects.ts";
import { identify, type Store } from "./store.ts";

export function grafanaOf(store: Store, routes: readonly ClusterRoute[]): Picture["grafana"] {
  const service = store.everywhere<ServiceObject>("services").find(({ metadata: { name, labels = {} } }) => {
    return [labels["app.kubernetes.io/name"], labels.app, name].includes("grafana");
  });
  const port = service?.spec?.ports?.[0]?.port;
  if (!service || port === undefined) return undefined;
  const { id } = identify("services", service);
  const route = routes.find(({ backends }) => backends.some(({ target }) => target === id));
  const routeHost = route?.hostnames.find((host) => !host.startsWith("*"));
  const [balancer] = service.status?.loadBalancer?.ingress ?? [];
  const balancerHost = balancer?.hostname ?? (balancer?.ip?.includes(":") ? `[${balancer.ip}]` : balancer?.ip);
  const host = routeHost ?? (balancerHost && `${balancerHost}:${port}`);
  return { service: id, port, url: host && `http://${host}` };
}
