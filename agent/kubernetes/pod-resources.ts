import protobuf from "protobufjs/minimal.js";

/** The ids of one resource that the kubelet gave to one container. */
export interface Grant {
  namespace: string;
  pod: string;
  container: string;
  /** A device plugin's resource, or a DRA driver. */
  resource: string;
  ids: string[];
}

/** More than 32 MiB of real ids come to. It keeps a damaged reply from taking far more memory than its size. */
const MAX_IDS = 1_000_000;
const LENGTH_DELIMITED = 2;

/** Each occurrence of a string or nested message. Every field that we read is one of those. */
function* each(message: Buffer, field: number): Generator<Buffer> {
  const reader = protobuf.Reader.create(message);
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === ((field << 3) | LENGTH_DELIMITED)) yield reader.bytes() as Buffer;
    else reader.skipType(tag & 7);
  }
}

function textOf(message: Buffer, field: number): string {
  const [first] = each(message, field);
  return first?.toString() ?? "";
}

// Field numbers of the kubelet's podresources/v1/api.proto.
const REPLY = { pods: 1 };
const POD = { name: 1, namespace: 2, containers: 3 };
const CONTAINER = { name: 1, devices: 2, claims: 5 };
const DEVICES = { resource: 1, ids: 2 };
const CLAIM = { resources: 4 };
const CLAIMED = { cdiDevices: 1, driver: 2, device: 4 };
const CDI_DEVICE = { name: 1 };

function* devicesOf(container: Buffer): Generator<[resource: string, id: string]> {
  for (const devices of each(container, CONTAINER.devices)) {
    const resource = textOf(devices, DEVICES.resource);
    for (const id of each(devices, DEVICES.ids)) yield [resource, id.toString()];
  }
  for (const claim of each(container, CONTAINER.claims)) {
    for (const claimed of each(claim, CLAIM.resources)) {
      const device = textOf(claimed, CLAIMED.device);
      if (device !== "") {
        yield [textOf(claimed, CLAIMED.driver), device];
        continue;
      }
      // Before Kubernetes 1.31 a claim has only CDI names: `vendor.com/class=id`.
      for (const cdiDevice of each(claimed, CLAIMED.cdiDevices)) {
        const [kind = "", id] = textOf(cdiDevice, CDI_DEVICE.name).split("=", 2);
        if (id) yield [kind, id];
      }
    }
  }
}

/** The grants in a `List` reply, with each pod's containers in order, or `undefined` when it is malformed. */
export function decodeGrants(reply: Buffer): Grant[] | undefined {
  const grants: Grant[] = [];
  let count = 0;
  try {
    for (const podMessage of each(reply, REPLY.pods)) {
      const [namespace, pod] = [textOf(podMessage, POD.namespace), textOf(podMessage, POD.name)];
      for (const containerMessage of each(podMessage, POD.containers)) {
        const container = textOf(containerMessage, CONTAINER.name);
        const byResource = new Map<string, string[]>();
        for (const [resource, id] of devicesOf(containerMessage)) {
          if (++count > MAX_IDS) return undefined;
          const ids = byResource.get(resource);
          if (ids) ids.push(id);
          else byResource.set(resource, [id]);
        }
        for (const [resource, ids] of byResource) grants.push({ namespace, pod, container, resource, ids });
      }
    }
    return grants;
  } catch {
    return undefined;
  }
}
