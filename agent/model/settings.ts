import { option } from "../../common/settings/setting.ts";
import { duration, path } from "../../common/settings/values.ts";

export const interval = option({
  flag: "interval",
  short: "i",
  placeholder: "DURATION",
  help: "time between samples",
  type: duration("100ms", "1m"),
  default: "1s",
});

export const procRoot = option({
  flag: "proc-root",
  placeholder: "DIR",
  help: "where the host's /proc is mounted",
  type: path,
  default: "/proc",
});

export const sysRoot = option({
  flag: "sys-root",
  placeholder: "DIR",
  help: "where the host's /sys is mounted",
  type: path,
  default: "/sys",
});
