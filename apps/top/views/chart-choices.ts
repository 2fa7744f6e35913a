import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { type Scale, scaleOf } from "../../../toolkit/terminal/charts/scale.ts";
import { HUE_COUNT, hue, type Style } from "../../../toolkit/terminal/style.ts";
import type { History, Track, Tracked } from "../data/history.ts";
import {
  byRank,
  CPU,
  type Kind,
  LANE_KINDS,
  MEMORY_UTILIZATION,
  partitionKind,
  RAM,
  scaleKey,
  UTILIZATION,
  VRAM,
} from "../data/kinds.ts";
import { deviceSubject, HOST, type Subject } from "../data/readings.ts";
import type { TopState } from "./state.ts";

/** Something with a checkbox. */
export interface Choice {
  id: string;
  label: string;
  on: boolean;
  toggle(): void;
}

export interface SeriesChoice extends Choice {
  kind: Kind;
  style: Style;
  /** Present while it is ticked. All charts use the same one, so that devices can be compared. */
  scale?: Scale;
}

export interface SubjectChoice extends Choice {
  subject: Subject;
}

const SHOWN_AT_FIRST: readonly Kind[] = [CPU, RAM, LANE_KINDS.sm, VRAM];

function isOnAtFirst(kind: Kind, state: TopState, snapshot: Snapshot | undefined): boolean {
  // The vendor's coarse figures are charted, under their own names, only where there are no lanes to say more.
  const lacksLanes = snapshot?.devices.some(({ up, laneSource }) => up && laneSource === "none") ?? false;
  if (kind === UTILIZATION) return lacksLanes;
  if (kind === MEMORY_UTILIZATION) return lacksLanes && state.tab === "memory";
  if (state.tab !== "all" || SHOWN_AT_FIRST.includes(kind)) return true;
  // A split GPU may have SM only for its instances.
  const instances = snapshot?.devices.flatMap(({ lanes, partitions = [] }) =>
    lanes?.sm === undefined ? partitions : [],
  );
  return instances?.some(({ partition }) => partitionKind(partition, "SM").id === kind.id) ?? false;
}

function charted(history: History): Tracked[] {
  return [...history.subjects.values()].filter(({ subject }) => subject.scope !== "workload");
}

/** Series that can meet on one chart get hues of their own, as long as there are any. */
function giveHues(choices: readonly SeriesChoice[]): void {
  const taken = new Set<string>();
  for (const choice of choices) {
    const scope = choice.id.slice(0, choice.id.indexOf(":"));
    const candidates = Array.from({ length: HUE_COUNT }, (_, step) => hue(choice.kind.hue + step));
    choice.style = candidates.find((style) => !taken.has(scope + style)) ?? choice.style;
    taken.add(scope + choice.style);
  }
}

export function sharesScale(one: SeriesChoice, other: SeriesChoice | undefined): boolean {
  return other?.on === true && scaleKey(one.kind) === scaleKey(other.kind);
}

/** Every kind of series that this tab can chart and that has had a reading in the window. */
export function seriesChoices(state: TopState, history: History, snapshot: Snapshot | undefined): SeriesChoice[] {
  const kinds = new Map<string, { kind: Kind; shown: Track[] }>();
  for (const { subject, tracks } of charted(history)) {
    for (const track of tracks.values()) {
      const { kind } = track;
      if (state.tab !== "all" && kind.tab !== state.tab) continue;
      const entry = kinds.get(kind.id) ?? { kind, shown: [] };
      kinds.set(kind.id, entry);
      if (!state.hidden.has(subject.id)) entry.shown.push(track);
    }
  }
  const choices = [...kinds.values()]
    .sort((one, other) => byRank(one.kind, other.kind))
    .map(({ kind }): SeriesChoice => {
      const key = `${state.tab} ${kind.id}`;
      const on = state.ticks.get(key) ?? isOnAtFirst(kind, state, snapshot);
      return {
        id: kind.id,
        label: kind.label,
        on,
        toggle: () => state.ticks.set(key, !on),
        kind,
        style: hue(kind.hue),
      };
    });
  const ticked = choices.filter(({ on }) => on);
  giveHues(ticked);
  for (const choice of ticked) {
    const group = ticked.filter((other) => sharesScale(choice, other));
    const tracks = group.flatMap(({ id }) => kinds.get(id)?.shown ?? []);
    choice.scale = group[0]?.scale ?? scaleOf(tracks.map((track) => history.seriesOf(track)));
  }
  return choices;
}

/** The host, the devices, and whatever else has a ticked series. */
export function subjectChoices(
  state: TopState,
  history: History,
  snapshot: Snapshot | undefined,
  series: readonly SeriesChoice[],
): SubjectChoice[] {
  const ticked = series.filter(({ on }) => on);
  const others = charted(history).filter(({ tracks }) => ticked.some(({ id }) => tracks.has(id)));
  const subjects = [HOST, ...(snapshot?.devices ?? []).map(deviceSubject), ...others.map(({ subject }) => subject)];
  return [...new Map(subjects.map((subject) => [subject.id, subject])).values()].map((subject) => ({
    id: subject.id,
    label: subject.name,
    on: !state.hidden.has(subject.id),
    toggle() {
      if (state.hidden.has(subject.id)) state.hidden.delete(subject.id);
      else state.hidden.add(subject.id);
    },
    subject,
  }));
}
