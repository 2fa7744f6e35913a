import { existsSync, readdirSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, join } from "node:path";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { counted } from "../../../common/text/format.ts";
import { readLink, readSmallFile, readText } from "../../access/procfs/files.ts";
import { type BusDevice, pciAddress } from "../../model/pci.ts";
import { type Facts, SLOW_TIER_MS, type Source, type SourceContext, type SourceResult } from "../../model/source.ts";
import type { VendorTraits } from "../../model/vendor-traits.ts";
import { isPartlyGiven, type Roots } from "./confinement.ts";

const PASSTHROUGH_DRIVER = /vfio|pci-stub|pciback/;
const OTHER_DRIVER = /^(?:nouveau|nova)/i;
const DISPLAY_CLASS = "0x0300";

type Identity = Pick<BusDevice, "vendor" | "model" | "isDisplay">;

/** `undefined` for all that is no accelerator, and for a virtual function, which is a part of one. */
function identify(folder: string, vendors: readonly VendorTraits[]): Identity | undefined {
  const read = (name: string): string | undefined => readSmallFile(join(folder, name))?.trim();
  const vendorId = read("vendor");
  const vendor = vendors.find(({ pci }) => pci?.vendorId === vendorId);
  const deviceClass = (vendor && read("class")) ?? "";
  if (!vendor?.pci?.classes.some((prefix) => deviceClass.startsWith(prefix))) return undefined;
  if (readLink(join(folder, "physfn")) !== undefined) return undefined;
  return { vendor: vendor.name, model: read("device"), isDisplay: deviceClass.startsWith(DISPLAY_CLASS) };
}

function driverOf(folder: string): BusDevice["driver"] {
  const name = basename(readLink(join(folder, "driver")) ?? "");
  if (name === "") return "none";
  if (PASSTHROUGH_DRIVER.test(name)) return "passthrough";
  return OTHER_DRIVER.test(name) ? "other" : "own";
}

/** The `vendor` file is the kernel's copy, and looks right after a card has gone. `config` is read from the card. */
async function isUnreachable(folder: string): Promise<boolean> {
  const file = await open(join(folder, "config")).catch(() => undefined);
  try {
    const result = await file?.read(Buffer.alloc(2), 0, 2, 0);
    return result?.buffer.readUInt16LE() === 0xffff;
  } finally {
    await file?.close();
  }
}

/** The accelerators on the PCI bus, whether or not a driver lists them. */
export function pciSource({ vendors, clock }: SourceContext, roots: Roots, environment: NodeJS.ProcessEnv): Source {
  const busFolder = join(roots.sys, "bus/pci/devices");
  let identities = new Map<string, Identity | undefined>();
  let addresses: ReadonlySet<string> = new Set();

  /** A server has hundreds of functions, so each is identified once, when it appears. */
  function scan(): void {
    const names = readdirSync(busFolder);
    if (names.length === identities.size && names.every((name) => identities.has(name))) return;
    const before = identities;
    const identityOf = (name: string): Identity | undefined =>
      before.has(name) ? before.get(name) : identify(join(busFolder, name), vendors);
    identities = new Map(names.map((name) => [name, identityOf(name)]));
    addresses = new Set(names);
  }

  async function isSetAside(address: string): Promise<boolean> {
    if (existsSync(join(busFolder, address, "virtfn0"))) return true;
    const information = await readText(join(roots.proc, "driver/nvidia/gpus", address, "information"));
    return /^GPU (?:Excluded|Blacklisted):\s*Yes/m.test(information ?? "");
  }

  /** Only a device that its driver does not list is looked at closely, since that wakes it from its sleep. */
  async function inspect(address: string, identity: Identity, isListed: boolean): Promise<BusDevice> {
    if (isListed) return { ...identity, address, driver: "own" };
    const folder = join(busFolder, address);
    const driver = driverOf(folder);
    if (driver === "passthrough") return { ...identity, address, driver };
    return {
      ...identity,
      address,
      driver,
      setAside: await isSetAside(address),
      unreachable: await isUnreachable(folder),
    };
  }

  async function read(known: Facts): Promise<SourceResult> {
    try {
      scan();
    } catch (error) {
      return {
        state: codeOf(error) === "ENOENT" ? "absent" : "failed",
        detail: `cannot read ${busFolder} (${codeOf(error) ?? messageOf(error)})`,
        fix: "Point --sys-root at the host's /sys, or give the number of devices with --expect-devices.",
      };
    }
    const listed = new Set(known.devices.map(({ device }) => device.up && pciAddress(device.pciBusId)));
    const accelerators: BusDevice[] = [];
    for (const [address, identity] of identities) {
      if (identity) accelerators.push(await inspect(address, identity, listed.has(address)));
    }
    const partlyGiven = vendors
      .filter((vendor) => {
        const own = accelerators.filter((one) => one.vendor === vendor.name && one.driver === "own");
        return own.some(({ address }) => !listed.has(address)) && isPartlyGiven(vendor, own.length, roots, environment);
      })
      .map(({ name }) => name);
    const detail = `${counted(accelerators.length, "accelerator")} on the bus`;
    return { state: "ok", detail, facts: { bus: [{ accelerators, addresses, partlyGiven }] } };
  }

  let last: { result: SourceResult; at: number; devicesUp: number } | undefined;
  return {
    name: "pci",
    phase: "context",
    sample(known) {
      // When a device leaves its driver's list, the bus is read at once: it may only have been passed to a VM.
      const devicesUp = known.devices.filter(({ device }) => device.up).length;
      const at = clock.now();
      if (last?.devicesUp === devicesUp && at - last.at < SLOW_TIER_MS) return last.result;
      return read(known).then((result) => {
        last = { result, at, devicesUp };
        return result;
      });
    },
  };
}
