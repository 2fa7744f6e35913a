// A driver process that does what each request tells it to.
import { writeSync } from "node:fs";
import { runDriver } from "../../../../dist/agent/access/driver/child.js";

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

runDriver((parent) => {
  let last = {};
  const act = ({ steps = [], stepMs = 0, patienceMs, crash, fail, notice, chatter }) => {
    if (notice) parent.notify(notice);
    if (chatter) for (const descriptor of [1, 2]) writeSync(descriptor, chatter);
    for (const step of steps) {
      parent.announce(step, patienceMs);
      block(stepMs);
    }
    if (crash) process.kill(process.pid, "SIGABRT");
    if (fail) throw new Error(fail);
  };
  return {
    answer(request) {
      last = request;
      act(request);
      return { pid: process.pid, echo: request.echo };
    },
    afterReply: () => act(last.after ?? {}),
    close: () => last.onClose && process.kill(last.onClose, "SIGUSR2"),
  };
});
