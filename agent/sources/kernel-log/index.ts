import { option, toggle } from "../../../common/settings/setting.ts";
import { path } from "../../../common/settings/values.ts";
import { procRoot } from "../../model/settings.ts";
import type { Source, SourceGroup } from "../../model/source.ts";

const KERNEL_DEVICE = "/dev/kmsg";

const kernelLogPath = option({
  flag: "kernel-log",
  placeholder: "PATH",
  help: "where XIDs are read: the kernel's device, or a file of its records or of dmesg lines, which is then followed",
  type: path,
  default: KERNEL_DEVICE,
});

const noKernelLog = toggle({ flag: "no-kernel-log", help: "do not read the kernel log" });

const TURNED_OFF: Source = {
  name: "kernel-log",
  phase: "context",
  sample: () => ({ state: "disabled", detail: "turned off by --no-kernel-log" }),
};

export const kernelLog: SourceGroup = {
  settings: [kernelLogPath, noKernelLog],
  async create({ setting, clock }) {
    if (setting(noKernelLog)) return [TURNED_OFF];
    const { kernelLogSource } = await import("./source.ts");
    const file = setting(kernelLogPath);
    return [kernelLogSource({ file, isDefault: file === KERNEL_DEVICE, procRoot: setting(procRoot), clock })];
  },
};
