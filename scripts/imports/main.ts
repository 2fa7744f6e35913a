// Fails when an import goes up a floor, or when files or folders import each other in a circle.
import { findCircles } from "./circles.ts";
import { brokenRule, FLOORS } from "./floors.ts";
import { readImports } from "./graph.ts";

const imports = readImports([...FLOORS, "dashboards", "scripts"]);
const problems: string[] = [];

for (const anImport of imports) {
  const rule = brokenRule(anImport);
  if (rule) problems.push(`${anImport.from} imports ${anImport.to}: ${rule}`);
}
for (const circle of findCircles(imports)) {
  const steps = circle.map(({ cause }) => `\n    ${cause.from} imports ${cause.to}`);
  problems.push(`a circle through ${circle.map((link) => link.from).join(", ")}:${steps.join("")}`);
}

for (const problem of problems) console.error(problem);
console.log(`Checked ${imports.length} imports: ${problems.length} problems.`);
process.exitCode = problems.length === 0 ? 0 : 1;
