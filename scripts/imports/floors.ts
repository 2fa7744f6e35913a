import type { Import } from "./graph.ts";

/** The product's folders from the bottom up. Each may import only from those before it. */
export const FLOORS = ["common", "native-bindings", "agent", "exporters", "toolkit", "apps", "cli"];

/** The same inside `agent/`. Its own loose files, such as the library's entry, stand above all of these. */
const AGENT_FLOORS = ["model", "access", "sources", "vendors", "pipeline", "scheduler"];

function agentFloorOf(file: string): number {
  const floor = AGENT_FLOORS.indexOf(file.split("/")[1] ?? "");
  return floor === -1 ? AGENT_FLOORS.length : floor;
}

/** The rule that an import breaks, as a sentence, or `undefined` when it is allowed. */
export function brokenRule({ from, to }: Import): string | undefined {
  const [fromFloor = "", fromPart] = from.split("/");
  const [toFloor = "", toPart] = to.split("/");

  if (toFloor === "test") return fromFloor === "scripts" ? undefined : "the product knows nothing of its tests";
  if (fromFloor === "scripts") return undefined;
  if (fromFloor === "dashboards") {
    const isAllowed = toFloor === "dashboards" || to.startsWith("exporters/catalog/");
    return isAllowed ? undefined : "dashboards may import only the catalog";
  }
  if (to.startsWith("toolkit/actions/") && FLOORS.indexOf(fromFloor) < FLOORS.indexOf("toolkit")) {
    return "the agent only reads, so nothing below toolkit/ may reach toolkit/actions";
  }
  if (!FLOORS.includes(toFloor) || FLOORS.indexOf(toFloor) > FLOORS.indexOf(fromFloor)) {
    return `${fromFloor}/ may import only from the floors below it`;
  }
  if (fromFloor === "agent" && toFloor === "agent" && agentFloorOf(to) > agentFloorOf(from)) {
    return `agent/${fromPart} may import only from the parts of agent/ below it`;
  }
  if (fromFloor === "apps" && toFloor === "apps" && fromPart !== toPart && to !== `apps/${toPart}/index.ts`) {
    return "an app reaches another only through that app's index.ts";
  }
  return undefined;
}
