// The process in which a capture calls a library. It sends each call at once, so a hang or a crash loses none.
import { type Parent, runDriver } from "../../../agent/access/driver/child.ts";
import { now, sleep } from "../../../agent/vendors/nvidia/nvml/reader/time.ts";
import type { HostAddress } from "../../../native-bindings/dcgm/engine.ts";
import { type Library, tapLibraries } from "../../../native-bindings/ffi.ts";
import { DCGM_SIGNATURES } from "./dcgm-signatures.ts";
import type { Call, Sample, Value } from "./format.ts";
import { NVML_SIGNATURES } from "./nvml-signatures.ts";
import { type DcgmPlan, type LibraryReading, type NvmlPlan, PAUSE_MS, readDcgm, readNvml } from "./procedures.ts";
import { nameOf, type Signatures, valuesOf } from "./shapes.ts";

export type Request = { libraries: string[] } & (
  | { source: "nvml"; plan: NvmlPlan }
  | { source: "dcgm"; plan: DcgmPlan; host: HostAddress }
);
export type Notice = Call | Sample | { missing: string };

function stamp(): number {
  return Math.round(now() * 10) / 10;
}

function recorded(library: Library, signatures: Signatures, notify: Parent<Notice>["notify"]): Library {
  function func(...declaration: [string]): (...args: unknown[]) => Value {
    const call = nameOf(declaration[0]);
    const parameters = signatures[call] ?? [];
    try {
      const native = library.func(...declaration);
      return (...args) => {
        const given = valuesOf("given", parameters, args);
        const start = performance.now();
        const returns: Value = native(...args);
        const tookMs = Number((performance.now() - start).toFixed(3));
        const wrote = returns === 0 ? valuesOf("wrote", parameters, args) : [];
        notify({ call, given, returns, wrote: wrote.length > 0 ? wrote : undefined, ms: stamp(), tookMs });
        return returns;
      };
    } catch (error) {
      notify({ missing: call });
      throw error;
    }
  }
  return { func: func as Library["func"] };
}

await runDriver<Request, LibraryReading, Notice>(({ announce, notify }) => ({
  answer(request) {
    const begin = (): void => notify({ ms: stamp(), time: Date.now(), calls: [] });
    const pause = (): void => {
      announce("");
      sleep(PAUSE_MS);
      begin();
    };
    const setup = { libraries: request.libraries, announce, pause };
    tapLibraries((library) => recorded(library, request.source === "nvml" ? NVML_SIGNATURES : DCGM_SIGNATURES, notify));
    begin();
    return request.source === "nvml" ? readNvml(request.plan, setup) : readDcgm(request.plan, setup, request.host);
  },
  close() {},
}));
