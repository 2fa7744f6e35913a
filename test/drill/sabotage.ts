// Breaks invariants for real, in a namespace, for the checks that rest on Prometheus and on /proc.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { eventually, start } from "../support/processes.ts";
import { checkDuplicates, failureCheck, type Scrape } from "./checks.ts";
import { checkNothingLeft } from "./exits.ts";
import { STRICT } from "./limits.ts";
import { crowdScrapes, prometheusScrapes } from "./scrapes.ts";

/** The invariants that each of these answers breaks, as Prometheus and as a crowd see it. */
export async function violationsOf(answers: { status: number; body: string }[]) {
  const judge = (scrape: Scrape) =>
    [...failureCheck(STRICT)(scrape), ...checkDuplicates(scrape)].map(({ invariant }) => invariant);
  const address = "127.0.0.1:9430";
  let [answer] = answers;
  const server = createServer((_, response) =>
    response.writeHead(answer.status, { "content-encoding": "gzip" }).end(gzipSync(answer.body)),
  );
  await once(server.listen(9430, "127.0.0.1"), "listening");
  const newScrapes = await prometheusScrapes(address);

  const found: { prometheus: string[]; crowd: string[] }[] = [];
  for (answer of answers) {
    const since = performance.now();
    const stored = await eventually(async () => {
      const scrape = (await newScrapes()).find(({ start, failure }) => start > since + 100 && failure !== "timeout");
      if (!scrape) throw new Error("no scrape yet");
      return scrape;
    });
    found.push({ prometheus: judge(stored), crowd: judge((await crowdScrapes(address, 3, 30_000))[0]) });
  }
  return found;
}

export async function leaveProcesses() {
  const stubborn = start("sleep", ["600"]);
  const whileItRuns = await checkNothingLeft(stubborn.pid, 0);
  await stubborn.stop();
  const afterwards = await checkNothingLeft(stubborn.pid, 0);
  execFileSync("sh", ["-c", "sleep 601 &"], { stdio: "ignore" });
  const withOrphan = await checkNothingLeft(stubborn.pid, 500);
  return [whileItRuns, afterwards, withOrphan].map((violations) => violations.map(({ detail }) => detail));
}
