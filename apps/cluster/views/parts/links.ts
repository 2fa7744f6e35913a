// How the things in a picture lead to each other.
import { byId, lookupOf } from "../../picture/lookup.ts";
import { type ClusterWorkload, nodeId, type Picture, refOf } from "../../picture/types/index.ts";
import { perPicture } from "./readings.ts";
import type { Place } from "./state.ts";

const LINK_KINDS = ["gateway", "route", "pool", "model", "workload", "node", "pod", "device"] as const;

export interface Link {
  id: string;
  kind: (typeof LINK_KINDS)[number];
  name: string;
  place: Place;
}

/** Whether the Serving views list it. */
export function isListed({ role, devices }: ClusterWorkload): boolean {
  return role !== "other" || devices.length > 0;
}

/** Everything that some view has a row for, in the order of a request's way. */
export const linksOf = perPicture((picture): ReadonlyMap<string, Link> => {
  const qualified = (item: { namespace: string; name: string }): string =>
    item.namespace === picture.context.namespace ? item.name : `${item.namespace}/${item.name}`;
  const link = (kind: Link["kind"], view: Place["view"], id: string, name: string): Link => ({
    id,
    kind,
    name,
    place: view === "epp" ? { view, pool: id } : { view, row: id },
  });
  return byId([
    ...picture.gateways.map((gateway) => link("gateway", "flow", gateway.id, qualified(gateway))),
    ...picture.routes.map((route) => link("route", "flow", route.id, qualified(route))),
    ...picture.pools.map((pool) => link("pool", "epp", pool.id, qualified(pool))),
    ...picture.models.map((model) => link("model", "models", model.id, qualified(model))),
    ...picture.workloads.filter(isListed).map((one) => link("workload", "workloads", one.id, qualified(one))),
    ...picture.nodes.map((node) => link("node", "nodes", node.id, node.name)),
    ...picture.pods.map((pod) => link("pod", "pods", pod.id, qualified(pod))),
    ...picture.devices.map((device) => link("device", "devices", device.id, `${device.node} ${device.name}`)),
  ]);
});

/** The links for those ids that the picture has, each once. */
export function linksTo(picture: Picture, ids: readonly string[]): Link[] {
  const links = linksOf(picture);
  return [...new Set(ids)]
    .flatMap((id) => links.get(id) ?? [])
    .sort((one, other) => LINK_KINDS.indexOf(one.kind) - LINK_KINDS.indexOf(other.kind));
}

export function nameOf(id: string): string {
  return refOf(id).name;
}

/** These pods and workloads, with all that stands above and below them: from the route down to the device. */
export function aroundPods(picture: Picture, podIds: readonly string[], workloadIds: readonly string[] = []): string[] {
  const lookup = lookupOf(picture);
  const pods = podIds.flatMap((id) => lookup.pods.get(id) ?? []);
  const workloads = new Set([...workloadIds, ...pods.flatMap(({ workload }) => workload ?? [])]);
  const pools = new Set([
    ...pods.flatMap((pod) => pod.pools),
    ...[...workloads].flatMap((id) => lookup.workloads.get(id)?.pools ?? []),
    ...picture.pools.filter(({ epp }) => epp?.workload && workloads.has(epp.workload)).map(({ id }) => id),
  ]);
  const chosen = new Set(podIds);
  const routes = picture.routes.filter(({ backends }) =>
    backends.some((backend) => backend.pools.some((id) => pools.has(id)) || backend.pods.some((id) => chosen.has(id))),
  );
  return [
    ...routes.map(({ id }) => id),
    ...pools,
    ...picture.models.filter((model) => model.workloads.some((id) => workloads.has(id))).map(({ id }) => id),
    ...workloads,
    ...podIds,
    ...pods.flatMap(({ node }) => (node === undefined ? [] : nodeId(node))),
    ...pods.flatMap(({ devices }) => devices),
  ];
}
