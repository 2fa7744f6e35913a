const ADDRESS = /^(?:([\da-f]{1,8}):)?([\da-f]{2}:[\da-f]{2})(?:\.([0-7]))?$/;

/**
 * A PCI address as sysfs spells it, such as `0000:9b:00.0`. Tools print the domain with eight digits, four or none,
 * and NVIDIA's kernel messages leave out the function, which is 0 for a GPU.
 */
export function pciAddress(text: string | undefined): string | undefined {
  const [, domain = "0", slot, pciFunction = "0"] = ADDRESS.exec(text?.toLowerCase() ?? "") ?? [];
  return slot && `${Number.parseInt(domain, 16).toString(16).padStart(4, "0")}:${slot}.${pciFunction}`;
}

/** An accelerator on the PCI bus. Virtual functions are not among them. */
export interface BusDevice {
  vendor: string;
  address: string;
  /** The PCI device id, which is the same for cards of one model. */
  model?: string;
  /** Whether its class is that of a graphics card, which may be there only to drive a screen. */
  isDisplay: boolean;
  /** `other` is a driver that the vendor's tools cannot work with, such as nouveau. */
  driver: "own" | "none" | "other" | "passthrough";
  /** It is left out on purpose: the driver excludes it, or it is used through its virtual functions. */
  setAside?: boolean;
  /** Its configuration space reads as all ones, as that of a card which has fallen off the bus does. */
  unreachable?: boolean;
}

export interface Bus {
  accelerators: BusDevice[];
  /** Of every function on the bus, whatever it is. */
  addresses: ReadonlySet<string>;
  /** The vendors of which this container or job was given only some devices, or none. */
  partlyGiven: string[];
}

/** The whole devices of one vendor that the kubelet has given to pods. */
export interface GrantedDevices {
  vendor: string;
  /** In lower case, and each once. */
  ids: string[];
  /** How many whole devices the kubelet may give to pods, or 0 where it does not say. */
  allocatable: number;
}
