import { fieldsOf, listOf } from "../../../../../../common/json-values.ts";
import type { EngineReading } from "../../../../../model/engine.ts";
import { CommandLine } from "../../../discovery/command-line.ts";
import { engineOptionsOf, sleepSecondsOf } from "../../../discovery/engine-options.ts";
import { llamacpp } from "../../../engines/tables/llamacpp.ts";
import { type EndpointReading, type Get, getJson, isNotThere } from "../reader.ts";
import { LlamaModel, unreadRow } from "./model.ts";
import { modelNameOf, readProps } from "./props.ts";
import { UNREAD_SLEEPER } from "./sleeper.ts";

export const MAX_ROUTED_MODELS = 16;

interface RoutedModel {
  id: string;
  asleep: boolean;
  sleepsWhenIdle: boolean;
  cpuSetting?: string;
}

/** The models that have a process. The list gives each one's command line, which is treated like any other. */
function runningModelsIn(list: unknown): RoutedModel[] {
  return listOf(fieldsOf(list).data).flatMap((item) => {
    const { id, status } = fieldsOf(item);
    const { value, args } = fieldsOf(status);
    if (typeof id !== "string" || (value !== "loaded" && value !== "sleeping")) return [];
    const command = new CommandLine(listOf(args).join("\0"), "");
    const asleep = value === "sleeping";
    const sleepsWhenIdle = asleep || sleepSecondsOf(command) !== undefined;
    return [{ id, asleep, sleepsWhenIdle, cpuSetting: engineOptionsOf(command, llamacpp).cpuSetting }];
  });
}

/** llama.cpp's router starts a server for each model that is asked for, and has no figures of its own. */
export class LlamaRouter {
  readonly #get: Get;
  #models = new Map<string, LlamaModel>();

  constructor(get: Get) {
    this.#get = get;
  }

  /** Where discovery finds the router's servers, it reads each on its own port, which ties it to its own devices. */
  async read(areServersDiscovered: boolean): Promise<EndpointReading> {
    const running = runningModelsIn(await getJson(this.#get, "models"));
    const reading: EndpointReading = { engines: [], malformedLines: 0 };
    if (running.length === 0) reading.engines.push(unreadRow({ asleep: true }));
    if (areServersDiscovered && running.length > 0) {
      return { ...reading, detail: "it is a router, and each of its models is read on a port of its own" };
    }
    const before = this.#models;
    this.#models = new Map();
    for (const model of running.slice(0, MAX_ROUTED_MODELS)) {
      const row = await this.#readModel(model, before.get(model.id), reading);
      reading.engines.push({ ...row, model: modelNameOf(model.id), cpuSetting: model.cpuSetting });
    }
    if (running.length <= MAX_ROUTED_MODELS) return reading;
    return { ...reading, detail: `only its first ${MAX_ROUTED_MODELS} models are read`, enginesLeftOut: true };
  }

  /** Notes in `reading` why a model has no figures. */
  async #readModel(
    routed: RoutedModel,
    known: LlamaModel | undefined,
    reading: EndpointReading,
  ): Promise<EngineReading> {
    const unread = unreadRow({ asleep: routed.asleep });
    if (routed.sleepsWhenIdle) {
      Object.assign(reading, UNREAD_SLEEPER);
      return unread;
    }
    // Without `autoload=false`, a request for a model that has just been unloaded would load it again.
    const get: Get = (route) => this.#get(`${route}?${new URLSearchParams({ model: routed.id, autoload: "false" })}`);
    const model = known ?? new LlamaModel(get);
    this.#models.set(routed.id, model);
    try {
      const props = await readProps(get);
      if (props?.hasMetrics) return (await model.read(props)).engines[0] ?? unread;
      if (props) Object.assign(reading, { detail: "its metrics are off", fix: "Start llama-server with --metrics." });
    } catch (error) {
      if (!isNotThere(error)) throw error;
    }
    return unread;
  }
}
