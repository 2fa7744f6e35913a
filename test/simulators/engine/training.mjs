// A training job's stand-in. It listens on the ports in LISTEN, starts the ranks in RANKS, and prints a line for
// each listener and for each connection, since even a bare one is harm.
import { spawn } from "node:child_process";
import { createServer } from "node:net";

for (const port of JSON.parse(process.env.LISTEN)) {
  const server = createServer((socket) => {
    console.log(`contact ${server.address().port}`);
    socket.destroy();
  }).listen(port, () => console.log(`listening ${server.address().port}`));
}
for (const { listen, env } of JSON.parse(process.env.RANKS ?? "[]")) {
  spawn(process.execPath, [process.argv[1]], { env: { ...env, LISTEN: JSON.stringify(listen) }, stdio: "inherit" });
}
