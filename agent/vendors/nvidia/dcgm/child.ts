// The DCGM process. Every call into libdcgm happens here, so a hang or a crash costs only DCGM's own series.
import { runDriver } from "../../../access/driver/child.ts";
import { dcgmDriver } from "./driver.ts";

await runDriver(dcgmDriver);
