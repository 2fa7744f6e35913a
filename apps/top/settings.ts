import { option, toggle } from "../../common/settings/setting.ts";
import { duration, oneOf, path } from "../../common/settings/values.ts";
import { TABS } from "./data/tabs.ts";

export const timeWindow = option({
  flag: "window",
  placeholder: "DURATION",
  help: "how much time the charts and the table's statistics cover",
  type: duration("1s", "24h"),
  default: "60s",
});

export const firstTab = option({
  flag: "tab",
  placeholder: "NAME",
  help: "the tab to show first",
  type: oneOf(TABS),
  default: "all",
});

export const replay = option({
  flag: "replay",
  placeholder: "FILE",
  help: "play a file that `record` wrote",
  type: path,
});

export const readOnly = toggle({ flag: "read-only", help: "remove the key that ends a process" });

export const auditFile = option({
  flag: "audit-log",
  placeholder: "FILE",
  help: "append a line of JSON to this file for each attempt to end a process",
  type: path,
});
