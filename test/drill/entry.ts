// What `main.ts` runs inside the namespaces.
import { reportOf } from "./report.ts";
import { runDrill } from "./run.ts";

// An orderly exit removes the scratch folders.
process.once("SIGINT", () => process.exit(130));

const options = JSON.parse(process.argv[2]);
const result = await runDrill(options);
console.log(reportOf(result, options));
process.exit(result.violations.length === 0 ? 0 : 1);
