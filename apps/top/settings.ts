import { option } from "../../common/settings/setting.ts";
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
