import { expect, it } from "vitest";
import { deviceFilePattern, driverFilePattern } from "../../../agent/access/procfs/device-files.ts";
import { VENDORS } from "../../../agent/vendors/index.ts";

const mapping = (file: string) => `7f0000000000-7f0000200000 rw-s 00000000 00:05 712    ${file}\n`;

it.each(["/dev/nvidia0", "/dev/dxg", "/dev/rbln3", "/dev/rsd0", "/dev/rngd/npu0pe0-3", "/dev/npu1pe0"])(
  "takes %s for a device, both among open files and among mappings",
  (file) => {
    expect(file).toMatch(deviceFilePattern(VENDORS));
    expect(mapping(file)).toMatch(driverFilePattern(VENDORS));
  },
);

it.each(["/dev/nvidiactl", "/dev/nvidia-uvm"])("knows %s as the driver's, but as no proof of a device", (file) => {
  expect(file).not.toMatch(deviceFilePattern(VENDORS));
  expect(mapping(file)).toMatch(driverFilePattern(VENDORS));
});

it.each(["/dev/null", "/dev/nvme0n1", "/dev/shm/nvidia0"])("takes %s for neither", (file) => {
  expect(file).not.toMatch(deviceFilePattern(VENDORS));
  expect(mapping(file)).not.toMatch(driverFilePattern(VENDORS));
});

// The ids and classes are those of the PCI ID database, as sysfs prints them.
it.each([
  ["a data-centre GPU", "0x10de", "0x030200", "nvidia"],
  ["a GPU with a display", "0x10de", "0x030000", "nvidia"],
  ["an NVSwitch", "0x10de", "0x068000", undefined],
  ["a GPU's audio function", "0x10de", "0x040300", undefined],
  ["an ATOM", "0x1eff", "0x120000", "rebellions"],
  ["an RNGD", "0x1ed2", "0x120000", "furiosa"],
])("tells from its PCI ids whose accelerator %s is", (_what, vendorId, pciClass, name) => {
  const owner = VENDORS.find(
    ({ pci }) => pci.vendorId === vendorId && pci.classes.some((one) => pciClass.startsWith(one)),
  );
  expect(owner?.name).toBe(name);
});
