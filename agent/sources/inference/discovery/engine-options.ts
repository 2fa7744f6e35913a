import type { RoleSign } from "../../../model/engine.ts";
import { ENGINE_TABLES } from "../engines/tables/index.ts";
import type { EngineTable } from "../engines/tables/table.ts";
import type { CommandLine } from "./command-line.ts";

const UNDIVIDED_MODES = ["null", "agg", "prefill_and_decode"];
const CONNECTOR_FLAGS = ["--kv-transfer-config", "--connector", "--server-role"];

/** What an engine's flags and variables say of it, and its series do not. */
export interface EngineOptions {
  role?: RoleSign;
  slots?: number;
  cpuSetting?: string;
}

function roleOf(command: CommandLine): RoleSign | undefined {
  const mode = command.valuesOf("--disaggregation-mode").at(-1);
  const transfer = command.valuesOf("--kv-transfer-config").join();
  if (mode === "prefill" || command.has("--is-prefill-worker") || transfer.includes("kv_producer")) return "prefill";
  if (mode === "decode" || command.has("--is-decode-worker") || transfer.includes("kv_consumer")) return "decode";
  if (mode !== undefined) return UNDIVIDED_MODES.includes(mode) ? "both" : "unclear";
  return command.has(...CONNECTOR_FLAGS) ? "unclear" : undefined;
}

function cpuSettingOf(command: CommandLine, { cpuSettings = [] }: EngineTable): string | undefined {
  for (const setting of cpuSettings) {
    const given = command.setting(setting);
    const value = setting.values.find((one) => one === given);
    if (value !== undefined) return `${setting.flags?.[0]} ${value}`;
  }
  const visible = command.variable("CUDA_VISIBLE_DEVICES");
  const hiding = ["", "-1"].find((one) => one === visible);
  return hiding === undefined ? undefined : `CUDA_VISIBLE_DEVICES=${hiding}`;
}

export function engineOptionsOf(command: CommandLine, table: EngineTable): EngineOptions {
  return {
    role: roleOf(command),
    slots: command.number(table.slotsSetting) || undefined,
    cpuSetting: cpuSettingOf(command, table),
  };
}

/** Any program's flag is believed, because a build of the engine under another name sleeps just the same. */
export function sleepSecondsOf(command: CommandLine): number | undefined {
  return ENGINE_TABLES.map(({ sleepSetting }) => command.number(sleepSetting)).find((seconds) => seconds !== undefined);
}
