import type { DemoSlot, Job, Seat, Tenant, VendorDemo } from "../../model/demo.ts";
import type { Allocation, Pod } from "../../model/pod.ts";
import type { ProcessIdentity } from "../../model/process.ts";
import { sum } from "./physics.ts";

export interface NamedDemo extends VendorDemo {
  vendor: string;
}

interface FilledSlot extends DemoSlot {
  demo: VendorDemo;
}

/** All that does not change while the demo runs. */
export interface Layout {
  slots: FilledSlot[];
  tenants: Tenant[];
  allocations: Allocation[];
  processes: ProcessIdentity[];
}

/** Above the highest PID that Linux gives out, so that no real process can be taken for one of these. */
const FIRST_PID = 5_000_000;

/** How many devices each vendor gets. Each has at least one, and the first has all that the others leave. */
function devicesPerVendor(count: number, demos: readonly VendorDemo[]): number[] {
  const [first, ...others] = demos;
  if (!first || count === 0) return [];
  const ofOthers = others.map(({ rarity }) => {
    const oneIn = Math.max(demos.length, rarity / first.rarity);
    return Math.max(1, Math.floor(count / oneIn));
  });
  return [count - sum(ofOthers), ...ofOthers];
}

function tenantOf(job: Job, number: number, replica: number): Tenant {
  const hex = (digits: number): string => number.toString(16).padStart(digits, "0");
  const address = `192.0.2.${10 + number}`;
  const pod: Pod = {
    namespace: job.namespace,
    name: `${job.name}-${replica}`,
    uid: `00000000-0000-4000-8000-${hex(12)}`,
    containers: [{ name: job.name, id: hex(2).repeat(32) }],
    owner: { kind: job.ownerKind, name: job.name },
    role: job.serving?.role,
    labels: { "app.kubernetes.io/name": job.name },
    addresses: [address],
  };
  return { job, pod, address, pid: FIRST_PID + 100 * (number + 1) };
}

function identityOf({ pod, job, pid: parent }: Tenant, pid: number): ProcessIdentity {
  const main = pid === parent;
  return {
    pid,
    startTime: 1000,
    name: main ? (job.serving?.engine ?? "python3") : (job.worker ?? ""),
    ancestors: main ? [1] : [parent, 1],
    containerId: pod.containers[0]?.id,
    podUid: pod.uid,
  };
}

/** `count` is 0, or at least the number of vendors. */
export function layOut(count: number, demos: readonly NamedDemo[]): Layout {
  const counts = devicesPerVendor(count, demos);
  const tenants = new Map<string, Tenant>();
  const slots = demos.flatMap((demo, position) =>
    Array.from({ length: counts[position] ?? 0 }, (_, index): FilledSlot => {
      const { vendor, jobs, uuidPrefix } = demo;
      const turn = index % jobs.length;
      const seats = (jobs[turn] ?? []).map((job, place, neighbours): Seat => {
        const key = `${vendor} ${Math.floor(index / jobs.length)} ${job.name}`;
        const replica = [...tenants.values()].filter((other) => other.job === job).length;
        const tenant = tenants.get(key) ?? tenantOf(job, tenants.size, replica);
        tenants.set(key, tenant);
        return { tenant, pid: tenant.pid + 1 + turn, partition: neighbours.length > 1 ? `${place + 1}` : undefined };
      });
      return { vendor, index, uuid: `${uuidPrefix}-${String(index).padStart(4, "0")}`, seats, demo };
    }),
  );
  const allocations = slots.flatMap(({ demo, uuid, seats }) =>
    seats.map(({ tenant: { pod, job }, partition }): Allocation => {
      const resource = (partition && demo.partitionResource) || demo.resource;
      return { uuid, partition, namespace: pod.namespace, pod: pod.name, container: job.name, resource };
    }),
  );
  const processes = [
    ...[...tenants.values()].map((tenant) => ({ tenant, pid: tenant.pid })),
    ...slots.flatMap((slot) => slot.seats),
  ]
    .filter(({ tenant }) => tenant.job.worker)
    .map(({ tenant, pid }) => identityOf(tenant, pid));
  return { slots, tenants: [...tenants.values()], allocations, processes };
}
