import { option, toggle } from "../../common/settings/setting.ts";
import { duration, oneOf, path } from "../../common/settings/values.ts";

export const TABS = ["all", "compute", "memory", "system", "engines", "workloads", "table", "health"] as const;
export type Tab = (typeof TABS)[number];

export const THEME_NAMES = ["default", "soft", "high-contrast", "colorblind"] as const;
export type ThemeName = (typeof THEME_NAMES)[number];

export const timeWindow = option({
  flag: "window",
  placeholder: "DURATION",
  help: "how much time the charts and the table's statistics cover",
  type: duration("1s", "24h"),
  default: "60s",
});

export const theme = option({
  flag: "theme",
  placeholder: "NAME",
  help: "the colours",
  type: oneOf(THEME_NAMES),
  default: "default",
});

export const firstTab = option({
  flag: "tab",
  placeholder: "NAME",
  help: "the tab to show first",
  type: oneOf(TABS),
  default: "all",
});

export const once = toggle({ flag: "once", help: "print one frame of COLUMNS by LINES and exit" });

export const replay = option({
  flag: "replay",
  placeholder: "FILE",
  help: "play a file that `record` wrote",
  type: path,
});
