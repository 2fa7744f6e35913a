// Places the demo's servers on its nodes. Objects and readings are both made from this, so they agree.
import { createHash } from "node:crypto";
import {
  BLOCK_NODES,
  BLOCK_STACKS,
  GPU,
  type Hardware,
  type ServerPlan,
  SICK_DEVICES,
  SICK_NODE,
  type StackPlan,
} from "./fleet.ts";

export interface DemoSize {
  /** Each has eight devices. The default is 8. */
  nodes?: number;
  /** Pods that serve no model are added until there are this many. */
  pods?: number;
  /** With `false`, the cluster is healthy. Faults are in the first eight nodes only, whatever the size. */
  faults?: boolean;
}

export interface DemoNode {
  name: string;
  number: number;
  hardware: Hardware;
  isSick: boolean;
  /** By the index of each device. */
  holders: (DemoPod | undefined)[];
}

export interface DemoPod {
  name: string;
  node: DemoNode;
  plan: ServerPlan;
  /** Its place among the pods of its server. */
  index: number;
  isLeader: boolean;
  fault?: ServerPlan["fault"];
  /** Gives each pod its own address, and its own phase in the waves of load. */
  number: number;
}

export interface DemoServer {
  name: string;
  plan: ServerPlan;
  pods: DemoPod[];
}

export interface DemoStack extends Omit<StackPlan, "servers"> {
  servers: DemoServer[];
  /** Where its endpoint picker runs. */
  home: DemoNode;
}

export interface Layout {
  nodes: DemoNode[];
  stacks: DemoStack[];
}

/** Stands in for the random parts of names and UIDs, and is the same in every run. */
export function hashOf(text: string, length: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}

export function replicaSetName(deployment: string): string {
  return `${deployment}-${hashOf(deployment, 9)}`;
}

export function replicaName(deployment: string, index: number): string {
  return `${replicaSetName(deployment)}-${hashOf(`${deployment}/${index}`, 5)}`;
}

function podName(server: string, { groupSize }: ServerPlan, index: number): string {
  if (!groupSize) return replicaName(server, index);
  const leader = `${server}-${Math.floor(index / groupSize)}`;
  return index % groupSize === 0 ? leader : `${leader}-${index % groupSize}`;
}

function nodesOf(count: number, faults: boolean): DemoNode[] {
  const counts = new Map<Hardware, number>();
  return Array.from({ length: count }, (_, number) => {
    const hardware = BLOCK_NODES[number % BLOCK_NODES.length] ?? GPU;
    counts.set(hardware, (counts.get(hardware) ?? 0) + 1);
    const name = `demo-${hardware.nodePrefix}-${counts.get(hardware)}`;
    const holders = number === SICK_NODE ? Array.from({ length: SICK_DEVICES }, () => undefined) : [];
    return { name, number, hardware, isSick: faults && number === SICK_NODE, holders };
  });
}

export function layOut({ nodes: count = BLOCK_NODES.length, faults = true }: DemoSize): Layout {
  const nodes = nodesOf(count, faults);
  const stacks: DemoStack[] = [];
  let podCount = 0;

  function place(name: string, plan: ServerPlan, block: readonly DemoNode[], hasFaults: boolean): DemoServer {
    const pods: DemoPod[] = [];
    for (const [index, position] of plan.nodes.entries()) {
      const node = block[position];
      if (!node) continue;
      const pod: DemoPod = {
        name: podName(name, plan, index),
        node,
        plan,
        index,
        isLeader: index % (plan.groupSize ?? 1) === 0,
        fault: hasFaults && index === 1 ? plan.fault : undefined,
        number: podCount++,
      };
      node.holders.push(...Array.from({ length: plan.devicesPerPod }, () => pod));
      pods.push(pod);
    }
    return { name, plan, pods };
  }

  for (let first = 0; first < count; first += BLOCK_NODES.length) {
    const block = nodes.slice(first, first + BLOCK_NODES.length);
    const copy = first === 0 ? "" : `-v${first / BLOCK_NODES.length + 1}`;
    const hasFaults = faults && first === 0;
    for (const [position, plan] of BLOCK_STACKS.entries()) {
      const home = block[position % block.length];
      const fits = plan.servers.every((server) => server.nodes.every((node) => node < block.length));
      if (!home || !fits) continue;
      const name = plan.name + copy;
      stacks.push({
        name,
        model: plan.model + copy,
        pool: plan.pool,
        bypassShare: hasFaults ? plan.bypassShare : undefined,
        servers: plan.servers.map((server) => place(name + server.suffix, server, block, hasFaults)),
        home,
      });
    }
  }
  return { nodes, stacks };
}
