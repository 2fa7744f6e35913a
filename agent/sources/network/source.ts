import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { counted } from "../../../common/text/format.ts";
import { readLink, readText } from "../../access/procfs/files.ts";
import type { NetworkPort } from "../../model/health.ts";
import { pciAddress } from "../../model/pci.ts";
import type { Source, SourceResult } from "../../model/source.ts";
import { type PortIdentity, PortReader } from "./port.ts";

const MAX_PORTS = 128;

/** On HGX B200, this mark in an adapter's product data says that it only manages the NVSwitches. */
const SWITCH_MANAGEMENT_MARK = "SW_MNG";

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

function slotOf(address: string): string {
  return address.replace(/\.\d$/, "");
}

/** InfiniBand and RoCE ports. Their traffic bypasses the kernel, so the host's network counters do not hold it. */
export function networkSource(sysRoot: string): Source {
  const classFolder = join(sysRoot, "class/infiniband");
  let adapters = "";
  let readers: PortReader[] = [];
  let portCount = 0;

  async function findPorts(names: readonly string[]): Promise<PortIdentity[]> {
    const ports: PortIdentity[] = [];
    // Only one of a card's functions has the mark, and it holds for all of them.
    const managementSlots = new Set<string>();
    for (const adapter of names) {
      const device = join(classFolder, adapter, "device");
      const pciBusId = pciAddress(basename(readLink(device) ?? ""));
      const role = readLink(join(device, "physfn")) === undefined ? undefined : "virtual_function";
      const productData = role ? undefined : await readText(join(device, "vpd"));
      if (productData?.includes(SWITCH_MANAGEMENT_MARK)) managementSlots.add(slotOf(pciBusId ?? adapter));
      for (const port of namesIn(join(classFolder, adapter, "ports"))
        .map(Number)
        .filter(Number.isInteger)) {
        ports.push({ adapter, port, pciBusId, role });
      }
    }
    for (const port of ports) {
      if (managementSlots.has(slotOf(port.pciBusId ?? port.adapter))) port.role = "switch_management";
    }
    // If there are too many, those that are never judged are the ones to leave out.
    return [...ports.filter(({ role }) => !role), ...ports.filter(({ role }) => role)];
  }

  async function sample(names: readonly string[]): Promise<SourceResult> {
    if (names.join() !== adapters) {
      const found = await findPorts(names);
      portCount = found.length;
      readers = found
        .slice(0, MAX_PORTS)
        .map((one) => new PortReader(join(classFolder, one.adapter, "ports", String(one.port)), one));
      // An adapter whose driver is still starting has no ports yet, so it is looked at again.
      adapters = names.every((name) => found.some(({ adapter }) => adapter === name)) ? names.join() : "";
    }
    const networkPorts: NetworkPort[] = [];
    for (const reader of readers) networkPorts.push(await reader.read());
    const active = networkPorts.filter(({ state }) => state === "active").length;
    return {
      state: "ok",
      detail: `${counted(networkPorts.length, "RDMA port")}, ${active} active`,
      notes: portCount > MAX_PORTS ? [{ detail: `only ${MAX_PORTS} ports are read` }] : undefined,
      facts: { networkPorts },
    };
  }

  return {
    name: "network",
    phase: "hardware",
    interval: "slow",
    sample() {
      const names = namesIn(classFolder);
      if (names.length > 0) return sample(names);
      adapters = "";
      return { state: "absent", detail: `no InfiniBand or RoCE adapter in ${classFolder}` };
    },
  };
}
