import type { Device, Partition } from "./device.ts";
import type { Allocation } from "./pod.ts";

/** What Kubernetes can give to a container: a device, or one partition of it. */
export type DevicePart = Pick<Allocation, "uuid" | "partition">;

export interface KubernetesTraits {
  /** The domains of its resources and DRA drivers. `nvidia.com` covers `nvidia.com/gpu` and `gpu.nvidia.com`. */
  domains: readonly string[];
  /**
   * Resolves an id in a form of the vendor's own, among that vendor's devices. The id is in lower case. An id that is
   * a UUID, a device's name or a PCI address is resolved without this.
   */
  findPart?(id: string, resource: string, devices: readonly Device[]): DevicePart | undefined;
  /** The device that a slot is named after, where a scheduler counts slots and may put the pod on another device. */
  findSlotDevice?(id: string, devices: readonly Device[]): Device | undefined;
  /** The setting that shows every device of the node to the agent's container. */
  showAllDevices?: string;
}

/** What `doctor --capture` has to know of a vendor's tool to leave nothing private in its output. */
export interface MaskingTraits {
  /** Words of its devices and products, in lower case. They are kept, even when a host or a user has that name. */
  publicWords: readonly string[];
  /** Subcommands that list processes. Of their output only what is known to be harmless is kept. */
  processCommands?: readonly string[];
  /** The harmless keys and column headings of a process, in lower case and with only their letters. */
  processFields?: readonly string[];
  /** A line that lists a process outside JSON and tables, in four groups: a start, the PID, figures, the command. */
  processLine?: RegExp;
  /** The names of sysfs files whose lines start with a PID and a number, with a comma between them. */
  processAttributes?: readonly string[];
}

/** What the code that serves every vendor has to know of one. */
export interface VendorTraits {
  /** `Device.vendor`, and so the `vendor` label. */
  name: string;
  /** As people write it. A model's name that starts with it is shortened on screen. */
  title: string;
  /** The name of the source that lists its devices, where that is not `name`. */
  deviceSource?: string;
  /** The variable through which a container asks its runtime for `all` devices or for some. */
  visibleDevicesVariable?: string;
  /** Matches the start of the names in /dev, of files or folders, that prove a process to be using a device. */
  deviceFiles: RegExp;
  /** The same for the driver's other files, which can exist and be open where there is no device. */
  controlFiles?: RegExp;
  /** As sysfs spells them. A PCI function is an accelerator when its `class` starts with one of `classes`. */
  pci: { vendorId: string; classes: readonly string[] };
  kubernetes: KubernetesTraits;
  /** The values of `Device.laneSource` other than `none`. It is empty when no device of the vendor has lanes. */
  laneSources: readonly string[];
  /** How much of the device's compute a partition has, from 0 to 1. Without it, no activity is attributed on partitions. */
  partitionSize?(device: Device, partition: Partition): number | undefined;
  masking: MaskingTraits;
}
