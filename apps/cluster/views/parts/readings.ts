// Small facts that several views take from a picture.
import type { Severity } from "../../../../agent/model/finding.ts";
import type { ClusterSource, Picture } from "../../picture/types/index.ts";

/** Remembers what `make` gives for each picture, so that a frame does not repeat the work. */
export function perPicture<T>(make: (picture: Picture) => T): (picture: Picture) => T {
  const made = new WeakMap<Picture, T>();
  return (picture) => {
    const value = made.get(picture) ?? make(picture);
    made.set(picture, value);
    return value;
  };
}

/** The source whose age the measured figures have. */
export function figuresSource({ sources, figuresFrom }: Picture): ClusterSource | undefined {
  return sources.find(({ name }) => name === figuresFrom);
}

/** The worst severity among the findings about each object or device. */
export const severitiesOf = perPicture(({ findings }) => {
  const severities = new Map<string, Severity>();
  for (const { subjects, severity } of findings.toReversed()) {
    for (const subject of subjects) severities.set(subject, severity);
  }
  return severities;
});
