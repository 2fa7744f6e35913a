import type { Allocation, Pod } from "../../model/pod.ts";
import type { ProcessIdentity } from "../../model/process.ts";
import type { DemoVendor } from "./index.ts";
import { DECODE, EMBEDDING, type Job, NOTEBOOK, PREFILL, SIMULATION, SUMMARY, TRAINING, VIDEO } from "./jobs.ts";

/** A pod that runs one job. */
export interface Tenant {
  job: Job;
  pod: Pod;
  /** In a range that is kept for documentation, so nothing answers there. */
  address: string;
  /** The process that listens, and the parent of the workers. */
  pid: number;
}

/** A tenant's place on one device. */
export interface Seat {
  tenant: Tenant;
  pid: number;
  partition?: string;
}

export interface Slot {
  vendor: DemoVendor;
  index: number;
  uuid: string;
  seats: Seat[];
}

/** All that does not change while the demo runs. */
export interface Layout {
  slots: Slot[];
  tenants: Tenant[];
  allocations: Allocation[];
  processes: ProcessIdentity[];
}

export const DIES_PER_CARD = 4;

/** Each vendor's devices take these jobs in turn. Two jobs on one GPU get a MIG instance each. */
const VENDORS: Record<DemoVendor, { uuid: string; resource: string; jobs: Job[][] }> = {
  nvidia: {
    uuid: "GPU-demo",
    resource: "nvidia.com/gpu",
    jobs: [[TRAINING], [DECODE], [VIDEO], [EMBEDDING, SIMULATION], [NOTEBOOK], [PREFILL], [TRAINING], [TRAINING]],
  },
  rebellions: { uuid: "rbln-demo", resource: "rebellions.ai/ATOM", jobs: Array(DIES_PER_CARD).fill([PREFILL]) },
  furiosa: { uuid: "npu-demo", resource: "furiosa.ai/rngd", jobs: [[SUMMARY]] },
};

/** Above the highest PID that Linux gives out, so that no real process can be taken for one of these. */
const FIRST_PID = 5_000_000;

/** Beside GPUs, NPUs get few of the devices, so that eight in all still show every kind of GPU work. */
function devicesPerVendor(count: number, vendors: readonly DemoVendor[]): Record<DemoVendor, number> {
  const part = (vendor: DemoVendor, divisor: number): number =>
    count > 0 && vendors.includes(vendor) ? Math.max(1, Math.floor(count / divisor)) : 0;
  const gpus = vendors.includes("nvidia");
  const furiosa = part("furiosa", gpus ? 8 : vendors.length);
  const rebellions = gpus ? part("rebellions", 4) : count - furiosa;
  return { nvidia: count - furiosa - rebellions, rebellions, furiosa };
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
export function layOut(count: number, vendors: readonly DemoVendor[]): Layout {
  const counts = devicesPerVendor(count, vendors);
  const tenants = new Map<string, Tenant>();
  const slots = (Object.keys(VENDORS) as DemoVendor[]).flatMap((vendor) =>
    Array.from({ length: counts[vendor] }, (_, index): Slot => {
      const { jobs, uuid } = VENDORS[vendor];
      const turn = index % jobs.length;
      const seats = (jobs[turn] ?? []).map((job, place, neighbours): Seat => {
        const key = `${vendor} ${Math.floor(index / jobs.length)} ${job.name}`;
        const replica = [...tenants.values()].filter((other) => other.job === job).length;
        const tenant = tenants.get(key) ?? tenantOf(job, tenants.size, replica);
        tenants.set(key, tenant);
        return { tenant, pid: tenant.pid + 1 + turn, partition: neighbours.length > 1 ? `${place + 1}` : undefined };
      });
      return { vendor, index, uuid: `${uuid}-${`${index}`.padStart(4, "0")}`, seats };
    }),
  );
  const allocations = slots.flatMap(({ vendor, uuid, seats }) =>
    seats.map(({ tenant: { pod, job }, partition }): Allocation => {
      const resource = partition ? "nvidia.com/mig-3g.40gb" : VENDORS[vendor].resource;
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
