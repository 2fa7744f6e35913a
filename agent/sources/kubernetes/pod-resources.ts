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

/** The ids of one resource that the kubelet may give to pods, whether or not it has. */
export type Offer = Pick<Grant, "resource" | "ids">;

/** More than 32 MiB of real fields come to. It keeps a damaged reply from taking far more memory than its size. */
const MAX_FIELDS = 2_000_000;
const LENGTH_DELIMITED = 2;

// Field numbers of the kubelet's podresources/v1/api.proto.
const REPLY = { pods: 1 };
const ALLOCATABLE_REPLY = { devices: 1 };
const POD = { name: 1, namespace: 2, containers: 3 };
const CONTAINER = { name: 1, devices: 2, claims: 5 };
const DEVICES = { resource: 1, ids: 2 };
const CLAIM = { resources: 4 };
const CLAIMED = { cdiDevices: 1, driver: 2, device: 4 };
const CDI_DEVICE = { name: 1 };

type AddIds = (resource: string, ids: readonly string[]) => void;

/** Reads one reply in a single pass. Every field that we want is a string or a nested message. */
class ReplyReader {
  readonly #reader: protobuf.Reader;
  #fields = 0;

  constructor(reply: Buffer) {
    this.#reader = protobuf.Reader.create(reply);
  }

  grants(): Grant[] {
    const grants: Grant[] = [];
    this.#until(this.#reader.len, (field) => (field === REPLY.pods ? this.#pod(grants) : this.#skip()));
    return grants;
  }

  offers(): Offer[] {
    const offers: Offer[] = [];
    const add: AddIds = (resource, ids) => offers.push({ resource, ids: [...ids] });
    this.#until(this.#reader.len, (field) => (field === ALLOCATABLE_REPLY.devices ? this.#devices(add) : this.#skip()));
    return offers;
  }

  #pod(grants: Grant[]): void {
    const own: Grant[] = [];
    const names = { namespace: "", pod: "" };
    this.#message((field) => {
      if (field === POD.name) names.pod = this.#reader.string();
      else if (field === POD.namespace) names.namespace = this.#reader.string();
      else if (field === POD.containers) this.#container(own);
      else this.#skip();
    });
    for (const grant of own) grants.push(Object.assign(grant, names));
  }

  #container(grants: Grant[]): void {
    const byResource = new Map<string, string[]>();
    const add = (resource: string, ids: readonly string[]): void => {
      const all = byResource.get(resource) ?? [];
      for (const id of ids) all.push(id);
      if (all.length > 0) byResource.set(resource, all);
    };
    let container = "";
    this.#message((field) => {
      if (field === CONTAINER.name) container = this.#reader.string();
      else if (field === CONTAINER.devices) this.#devices(add);
      else if (field !== CONTAINER.claims) this.#skip();
      else this.#message((inner) => (inner === CLAIM.resources ? this.#claimed(add) : this.#skip()));
    });
    for (const [resource, ids] of byResource) grants.push({ namespace: "", pod: "", container, resource, ids });
  }

  #devices(add: AddIds): void {
    const ids: string[] = [];
    let resource = "";
    this.#message((field) => {
      if (field === DEVICES.ids) ids.push(this.#reader.string());
      else if (field === DEVICES.resource) resource = this.#reader.string();
      else this.#skip();
    });
    add(resource, ids);
  }

  #claimed(add: AddIds): void {
    const cdiNames: string[] = [];
    let [driver, device] = ["", ""];
    this.#message((field) => {
      if (field === CLAIMED.driver) driver = this.#reader.string();
      else if (field === CLAIMED.device) device = this.#reader.string();
      else if (field !== CLAIMED.cdiDevices) this.#skip();
      else this.#message((inner) => (inner === CDI_DEVICE.name ? cdiNames.push(this.#reader.string()) : this.#skip()));
    });
    if (device !== "") add(driver, [device]);
    // Before Kubernetes 1.31 a claim has only CDI names: `vendor.com/class=id`.
    else for (const [kind = "", id] of cdiNames.map((name) => name.split("=", 2))) if (id) add(kind, [id]);
  }

  #message(read: (field: number) => void): void {
    const length = this.#reader.uint32();
    this.#until(this.#reader.pos + length, read);
  }

  /** `read` has to consume or skip the field that it is given. */
  #until(end: number, read: (field: number) => void): void {
    const reader = this.#reader;
    while (reader.pos < end) {
      const tag = reader.uint32();
      if (++this.#fields > MAX_FIELDS) throw new Error("too many fields");
      if ((tag & 7) === LENGTH_DELIMITED) read(tag >>> 3);
      else reader.skipType(tag & 7);
    }
    if (reader.pos > end) throw new Error("a field runs past its message");
  }

  #skip(): void {
    this.#reader.skipType(LENGTH_DELIMITED);
  }
}

/** The grants in a `List` reply, with each pod's containers in order, or `undefined` when it is malformed. */
export function decodeGrants(reply: Buffer): Grant[] | undefined {
  try {
    return new ReplyReader(reply).grants();
  } catch {
    return undefined;
  }
}

/** The devices in a `GetAllocatableResources` reply, or `undefined` when it is malformed. */
export function decodeOffers(reply: Buffer): Offer[] | undefined {
  try {
    return new ReplyReader(reply).offers();
  } catch {
    return undefined;
  }
}
