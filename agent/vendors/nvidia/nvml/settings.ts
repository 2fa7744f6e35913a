import { option } from "../../../../common/settings/setting.ts";
import { path } from "../../../../common/settings/values.ts";

export const nvmlLibrary = option({
  flag: "nvml-library",
  placeholder: "PATH",
  help: "NVIDIA's libnvidia-ml.so.1, or its folder; found by itself when left out",
  type: path,
});
