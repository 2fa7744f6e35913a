import type { EndpointSample } from "../../../agent/model/endpoint.ts";
import type { FamilyType } from "../../../agent/sources/inference/exposition/families.ts";
import { TimeSlice } from "../../../common/time-slice.ts";
import { relabel } from "./relabel.ts";

interface Merged {
  type: FamilyType;
  help?: string;
  pieces: Buffer[];
}

/** A parser takes `x_count` for part of a histogram `x`, so such names cannot both keep their descriptions. */
function clashing(families: ReadonlyMap<string, Merged>, composite: ReadonlySet<string>): Set<string> {
  const names = new Set<string>();
  for (const name of composite) {
    for (const part of [`${name}_bucket`, `${name}_sum`, `${name}_count`]) {
      if (families.has(part)) names.add(name).add(part);
    }
  }
  return names;
}

/**
 * The series of these endpoints as one valid exposition, each family in one place. A family on whose type they
 * disagree is left untyped. Without `labelled` no `endpoint` label is added, which suits only a single endpoint.
 */
export async function combine(samples: readonly EndpointSample[], labelled: boolean): Promise<Buffer> {
  const families = new Map<string, Merged>();
  const composite = new Set<string>();
  const disputed = new Set<string>();
  const output: Buffer[] = [];
  const timeSlice = new TimeSlice();

  for (const { endpoint, body } of samples) {
    if (!body) continue;
    const { blocks, truncated } = await relabel(body, labelled ? endpoint.endpoint : undefined);
    if (truncated)
      output.push(Buffer.from(`# Only the first series of ${JSON.stringify(endpoint.endpoint)} are here.\n`));
    for (const { name, type, help, lines } of blocks) {
      const family = families.get(name) ?? { type, pieces: [] };
      families.set(name, family);
      family.help ||= help;
      family.pieces.push(Buffer.from(lines.join(""), "latin1"));
      if (family.type !== type) disputed.add(name);
      if (type === "histogram" || type === "summary") composite.add(name);
      if (timeSlice.due()) await timeSlice.rest();
    }
  }

  const clashes = clashing(families, composite);
  for (const [name, { type, help, pieces }] of families) {
    if (!clashes.has(name) && !disputed.has(name)) {
      const lines = [help ? `# HELP ${name} ${help}\n` : "", type === "untyped" ? "" : `# TYPE ${name} ${type}\n`];
      output.push(Buffer.from(lines.join(""), "latin1"));
    }
    output.push(...pieces);
    if (timeSlice.due()) await timeSlice.rest();
  }
  return Buffer.concat(output);
}
