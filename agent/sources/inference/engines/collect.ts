import { type RoleSign, surest } from "../../../model/engine.ts";
import type { SeriesHandler } from "../exposition/reader.ts";
import { detach, parseLabels, parseNumber, textOf } from "../exposition/values.ts";
import { boundedName } from "./names.ts";
import { type Rule, USES, type Use } from "./rules.ts";
import type { EngineTable } from "./tables/table.ts";
import { type Place, type Series, Tally } from "./tally.ts";

export const MAX_ENGINES = 128;
export const MAX_MAPPED_SERIES = 10_000;

const SERVER_LABELS = ["server", "backend", "upstream", "worker", "worker_addr", "worker_url", "instance", "url"];
const ADDRESS = /^\w+:\/\/|^(?:[\w-]+\.[\w.-]+|localhost|\[[\w:]+\]):\d+$/;

/** A router reports its backends' requests under the engine's own names, with each backend's address in a label. */
function describesAnotherServer(labels: Map<string, string>): boolean {
  return SERVER_LABELS.some((name) => ADDRESS.test(labels.get(name) ?? ""));
}

/** The series of one engine, model and rank. */
export interface Group {
  /** The same in the next reading. */
  key: string;
  table: EngineTable;
  model?: string;
  rank?: string;
  role?: RoleSign;
  tallies: Map<Rule, Tally>;
}

/** What a label set means to one table. */
interface Labelled {
  labels: Map<string, string>;
  /** Absent past `MAX_ENGINES`, and for series that are not this engine's own. */
  group?: Group;
  gauge: Place;
  other: Place;
  series: Map<Rule, Series>;
}

function placeOf(labels: Map<string, string>, table: EngineTable, isGauge: boolean): Place {
  const place: Place = { part: "", replica: "", detail: isGauge && Boolean(labels.get(table.totalLabel ?? "")) };
  for (const name of [...labels.keys()].sort()) {
    const value = labels.get(name);
    // Python's client repeats a gauge for each process, with zeros in all but one.
    const repeats = table.replicaLabels?.includes(name) || (isGauge && name === "pid");
    if (value) place[repeats ? "replica" : "part"] += `${name}="${value}"`;
  }
  // A counter's place is remembered after the reading, and must not keep the body's text alive.
  return isGauge ? place : { ...place, part: detach(place.part), replica: detach(place.replica) };
}

/** A series that lacks the label is taken, because older versions did not split the figure by it. */
function isSelected({ where }: Rule, labels: Map<string, string>): boolean {
  if (!where) return true;
  const [label, wanted] = where;
  return !labels.has(label) || labels.get(label) === wanted;
}

/** Splits off a bucket's bound. A quote inside a value is always escaped, so the pattern cannot match there. */
const BOUND = /(?:^|,)[ \t]*le[ \t]*=[ \t]*"([^"\\,]*)"(?=[ \t]*(?:,|$))/;

/** Sorts the series that some table maps into groups. Each label set is parsed once, however many series share it. */
export class Collector {
  readonly groups = new Map<string, Group>();
  /** The limit that was passed. */
  overflow: "engines" | "series" | undefined;
  /** Whether some series were passed over as a router's figures of its backends. */
  hasRoutedSeries = false;
  readonly #labelled = new Map<EngineTable, Map<string, Labelled>>();
  #entries = 0;

  select(name: string): SeriesHandler | undefined {
    const uses = USES.get(name);
    if (!uses) return undefined;
    return (labels, value) => uses.every((use) => this.#add(use, labels, value));
  }

  #add({ rule, part }: Use, labelText: string, valueText: string): boolean {
    if (this.#entries > MAX_MAPPED_SERIES) {
      this.overflow = "series";
      return true;
    }
    let bound: number | undefined = Number.NaN;
    if (part === "bucket") {
      const match = BOUND.exec(labelText);
      bound = parseNumber(match?.[1]);
      if (!match || bound === undefined || Number.isNaN(bound)) return false;
      labelText =
        labelText.slice(0, match.index) + labelText.slice(match.index + match[0].length + (match.index ? 0 : 1));
    }
    const labelled = this.#interpret(rule.table, labelText);
    if (!labelled) return false;
    const { labels, group } = labelled;
    if (!group || !isSelected(rule, labels)) return true;
    const value = parseNumber(rule.label ? labels.get(rule.label) : valueText);
    if (value === undefined) return true;

    let series = labelled.series.get(rule);
    if (!series) {
      const tally = group.tallies.get(rule) ?? new Tally(rule);
      series = tally.seriesAt(rule.kind === "gauge" ? labelled.gauge : labelled.other);
      group.tallies.set(rule, tally);
      labelled.series.set(rule, series);
      this.#entries++;
    }
    series.add(part, value, bound);
    return true;
  }

  #interpret(table: EngineTable, text: string): Labelled | undefined {
    let known = this.#labelled.get(table);
    if (!known) {
      known = new Map();
      this.#labelled.set(table, known);
    }
    let labelled = known.get(text);
    if (labelled) return labelled;
    const labels = parseLabels(text);
    if (!labels) return undefined;
    const gauge = placeOf(labels, table, true);
    const other = placeOf(labels, table, false);
    labelled = { labels, group: this.#groupOf(table, labels), gauge, other, series: new Map() };
    known.set(text, labelled);
    this.#entries++;
    return labelled;
  }

  #groupOf(table: EngineTable, labels: Map<string, string>): Group | undefined {
    if (table.signature?.labels.some((name) => !labels.has(name))) return undefined;
    if (describesAnotherServer(labels)) {
      this.hasRoutedSeries = true;
      return undefined;
    }
    const text = (name = ""): string | undefined => {
      const raw = labels.get(name);
      return raw && raw !== "None" ? boundedName(textOf(raw)) : undefined;
    };
    const model = table.modelLabels?.map((name) => text(name)).find(Boolean);
    const rank = table.rankLabels?.flatMap((name) => text(name) ?? []).join("/") || undefined;
    const key = JSON.stringify([table.title, model, rank]);
    let group = this.groups.get(key);
    if (!group) {
      if (this.groups.size === MAX_ENGINES) {
        this.overflow ??= "engines";
        return undefined;
      }
      group = { key, table, model, rank, tallies: new Map() };
      this.groups.set(key, group);
    }
    const role = text(table.role?.label);
    if (table.role && role) {
      group.role = surest(group.role, Object.hasOwn(table.role.values, role) ? table.role.values[role] : "unclear");
    }
    return group;
  }
}
