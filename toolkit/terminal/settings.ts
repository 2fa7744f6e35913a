// The flags that every full-screen app takes.
import { option, toggle } from "../../common/settings/setting.ts";
import { oneOf } from "../../common/settings/values.ts";

export const THEME_NAMES = ["default", "soft", "high-contrast", "colorblind"] as const;
export type ThemeName = (typeof THEME_NAMES)[number];

export const theme = option({
  flag: "theme",
  placeholder: "NAME",
  help: "the colours",
  type: oneOf(THEME_NAMES),
  default: "default",
});

export const once = toggle({ flag: "once", help: "print one frame of COLUMNS by LINES and exit" });
