// The DCGM process. Every call into libdcgm happens here, so a hang or a crash costs only DCGM's own series.
import { CallMeter } from "../../../../native-bindings/meter.ts";
import { runDriver } from "../../../access/driver/child.ts";
import { dcgmDriver } from "./driver.ts";
import type { MeteredReply, Request } from "./protocol.ts";

await runDriver<Request, MeteredReply>((parent) => {
  const meter = new CallMeter();
  const driver = dcgmDriver(parent, meter);
  return {
    answer: (request) => ({ ...driver.answer(request), spent: meter.takeSpent() }),
    close: () => driver.close(),
  };
});
