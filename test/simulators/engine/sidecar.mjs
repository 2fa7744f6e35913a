// A stand-in for llm-d's routing sidecar. As the real one does, it forwards every path to the engine on the pod's
// loopback, answers 502 while that is down, and takes only TLS unless it is given --secure-proxy=false.
import http from "node:http";
import https from "node:https";
import { parseArgs } from "node:util";

const text = { type: "string" };
const { values } = parseArgs({ options: { port: text, "vllm-port": text, "secure-proxy": text } });

function forward(request, response) {
  const upstream = http.request({ host: "127.0.0.1", port: values["vllm-port"], path: request.url }, (answer) => {
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  });
  request.pipe(upstream.on("error", () => response.writeHead(502).end()));
}

const isPlain = values["secure-proxy"] === "false";
const server = isPlain ? http.createServer(forward) : https.createServer(JSON.parse(process.env.CERTIFICATE), forward);
server.listen(Number(values.port), "0.0.0.0", () => console.log("listening"));
