import type { Trace } from "../../../toolkit/terminal/charts/plot.ts";
import { type Scale, scaleOf } from "../../../toolkit/terminal/charts/scale.ts";
import { hue } from "../../../toolkit/terminal/style.ts";
import type { History, Track } from "../data/history.ts";
import { type Kind, scaleKey } from "../data/kinds.ts";

/** These kinds of series for each subject. Series of one unit share a scale, so that the charts can be compared. */
export function tracesOf(history: History, subjects: readonly string[], kinds: readonly Kind[]): Trace[][] {
  const tracksBySubject = subjects.map((id) =>
    kinds.flatMap((kind) => history.subjects.get(id)?.tracks.get(kind.id) ?? []),
  );
  const scales = new Map<string, Scale>();
  const scaleFor = ({ kind }: Track): Scale => {
    const key = scaleKey(kind);
    const known = scales.get(key);
    if (known) return known;
    const alike = tracksBySubject.flat().filter((other) => scaleKey(other.kind) === key);
    const scale = scaleOf(alike.map((track) => history.seriesOf(track)));
    scales.set(key, scale);
    return scale;
  };
  return tracksBySubject.map((tracks) =>
    tracks.map((track) => ({ series: history.seriesOf(track), scale: scaleFor(track), style: hue(track.kind.hue) })),
  );
}
