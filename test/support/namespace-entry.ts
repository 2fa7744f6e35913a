// What `inNamespace` runs inside the namespaces.
import { writeFileSync } from "node:fs";

const { module, name, args, resultFile } = JSON.parse(process.argv[2]);
const result = await (await import(module))[name](...args);
writeFileSync(resultFile, JSON.stringify({ result }));
process.exit(0);
