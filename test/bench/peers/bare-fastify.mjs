// The floor for a fastify exporter: fixed bytes, already compressed. Arguments: port, file.
import { readFileSync } from "node:fs";
import Fastify from "fastify";

const [port, file] = process.argv.slice(2);
const body = readFileSync(file);
const app = Fastify();
app.get("/metrics", (_request, reply) => {
  reply.header("content-type", "text/plain; version=0.0.4").header("content-encoding", "gzip").send(body);
});
await app.listen({ host: "127.0.0.1", port: Number(port) });
