import { type Setting, type Settings, UsageError } from "../common/settings/setting.ts";
import type { Stage } from "./model/engine.ts";

/** A text such as `"500ms"`, `"2s"` or `"1m"`, or a number of seconds. */
export type Duration = string | number;

/** The source flags of the command, in camel case. Each has the flag's meaning and default. */
export interface SourceOptions {
  interval?: Duration;
  /** Synthetic devices in place of this machine: how many, or `true` for two. */
  demo?: number | boolean;
  demoVendors?: readonly string[];
  demoSick?: boolean;
  /** Latency objectives for the 95th percentile of each stage. */
  slo?: Partial<Record<Stage, Duration>>;
  procRoot?: string;
  sysRoot?: string;
  workloadName?: "process" | "program";

  nvmlLibrary?: string;
  dcgmLibrary?: string;
  dcgmHost?: string;
  noDcgm?: boolean;
  rblnCommand?: string;
  furiosaCommand?: string;

  kernelLog?: string;
  noKernelLog?: boolean;
  stateDir?: string;
  expectDevices?: number;

  /** Which local ports to try for engines. `false` is `"off"`. */
  discover?: "off" | "auto" | "all" | false;
  noDiscover?: boolean;
  discoverPorts?: readonly number[];
  endpoint?: string | readonly string[];
  endpointInterval?: Duration;
  endpointTokenFile?: string | readonly string[];
  endpointCaFile?: string;

  podResourcesSocket?: string;
  podLogRoot?: string;
  podLabels?: readonly string[];
  kubeApi?: string;
  kubeCredentials?: string;
}

/** `endpointInterval` for `--endpoint-interval`. */
export function optionNameOf({ flag }: Setting<unknown>): string {
  return flag.replace(/-(.)/g, (_dash, letter: string) => letter.toUpperCase());
}

/** An option's value as the texts that its flag would be given, so that both are checked by the same code. */
function flagTextsOf(setting: Setting<unknown>, value: unknown): string[] {
  if (value === undefined) return [];
  if (typeof value === "boolean" && setting.bare !== undefined) return value ? [setting.bare] : [];
  if (value === false && setting.type.choices?.includes("off")) return ["off"];
  if (typeof value !== "object" || value === null) return [String(value)];
  if (Array.isArray(value) && setting.repeatable) return value.map(String);
  const items = Array.isArray(value) ? value : Object.entries(value).map(([name, item]) => `${name}=${item}`);
  return items.length === 0 ? [] : [items.join(",")];
}

/** Checks every option at once. An unknown name is an error, because a mistyped `noDiscover` must not go unnoticed. */
export function settingsFromOptions(options: object, known: readonly Setting<unknown>[]): Settings {
  const values = new Map<string, unknown>(Object.entries(options));
  const names = known.map(optionNameOf);
  for (const name of values.keys()) {
    if (!names.includes(name)) throw new UsageError(`there is no option "${name}"; there are ${names.join(", ")}`);
  }
  const read: Settings = (setting) => {
    const name = optionNameOf(setting);
    return setting.resolve(flagTextsOf(setting, values.get(name)), `the option "${name}"`);
  };
  for (const setting of known) read(setting);
  return read;
}
