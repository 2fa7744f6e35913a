import { dirname } from "node:path";
import type { Import } from "./graph.ts";

/** One step of a circle: two files or two folders, and an import that ties them. */
export interface Link {
  from: string;
  to: string;
  cause: Import;
}

/**
 * An import between folders, seen from the deepest folder that holds both files: each end is a sub-folder with all
 * that is in it, or that folder's own loose files.
 */
function folderLink(cause: Import): Link {
  const from = dirname(cause.from).split("/");
  const to = dirname(cause.to).split("/");
  let depth = 0;
  while (depth < from.length && from[depth] === to[depth]) depth++;
  return { from: `${from.slice(0, depth + 1).join("/")}/`, to: `${to.slice(0, depth + 1).join("/")}/`, cause };
}

function circlesAmong(links: readonly Link[]): Link[][] {
  const outgoing = new Map<string, Map<string, Link>>();
  for (const link of links) {
    const known = outgoing.get(link.from) ?? new Map<string, Link>();
    outgoing.set(link.from, known.set(link.to, link));
  }

  const circles: Link[][] = [];
  const visited = new Set<string>();
  function walk(place: string, path: readonly Link[]): void {
    const start = path.findIndex((link) => link.from === place);
    if (start !== -1) circles.push(path.slice(start));
    if (visited.has(place)) return;
    visited.add(place);
    for (const link of outgoing.get(place)?.values() ?? []) walk(link.to, [...path, link]);
  }
  for (const place of outgoing.keys()) walk(place, []);
  return circles;
}

/** The circles among files, then those among folders. */
export function findCircles(imports: readonly Import[]): Link[][] {
  const fileLinks = imports.map((cause) => ({ from: cause.from, to: cause.to, cause }));
  const folderLinks = imports.map(folderLink).filter((link) => link.from !== link.to);
  return [...circlesAmong(fileLinks), ...circlesAmong(folderLinks)];
}
