import { messageOf } from "../../../../common/errors.ts";
import { DcgmError, STATUS } from "../../../../native-bindings/dcgm/constants.ts";
import { Engine, type HostAddress, libraryVersion } from "../../../../native-bindings/dcgm/engine.ts";
import { type DcgmLibrary, loadDcgm } from "../../../../native-bindings/dcgm/library.ts";
import type { CallMeter } from "../../../../native-bindings/meter.ts";
import type { Driver, Parent } from "../../../access/driver/child.ts";
import { type Problem, problemOf } from "./problems.ts";
import type { EngineChoice, EngineInfo, Reply, Request } from "./protocol.ts";
import { Watches } from "./watches.ts";

/** libdcgm keeps trying a closed port until its time-out, so an engine that may not exist gets only a short one. */
const CONNECT_MS = { expected: 2000, possible: 250 };

type Announcer = Pick<Parent<never>, "announce">;

interface Session {
  engine: Engine;
  watches: Watches;
  info: EngineInfo;
}

function load(paths: readonly string[], parent: Announcer, meter?: CallMeter): DcgmLibrary | Problem {
  const causes: string[] = [];
  for (const path of paths) {
    try {
      parent.announce("dlopen");
      return loadDcgm(path, parent.announce, meter);
    } catch (error) {
      causes.push(messageOf(error));
    }
  }
  return { kind: "unloadable", cause: causes[0] };
}

/** `undefined` when nothing answers. An engine that answers and refuses us throws. */
function connectIfRunning(library: DcgmLibrary, host: HostAddress): Engine | undefined {
  try {
    return Engine.connect(library, host, CONNECT_MS.possible);
  } catch (error) {
    if (error instanceof DcgmError && error.status !== STATUS.versionMismatch) return undefined;
    throw error;
  }
}

function start(library: DcgmLibrary, { host, mayEmbed, periodMs }: EngineChoice): Session {
  library.call("dcgmInit");
  const version = libraryVersion(library);
  const running = mayEmbed ? connectIfRunning(library, host) : Engine.connect(library, host, CONNECT_MS.expected);
  const engine = running ?? Engine.embed(library);
  return { engine, watches: new Watches(engine, periodMs), info: { version, embedded: !running } };
}

/** Answers the agent's requests from libdcgm, which it loads with the first one. */
export function dcgmDriver(parent: Announcer, meter?: CallMeter): Driver<Request, Reply> {
  let dcgm: DcgmLibrary | undefined;
  let session: Session | undefined;

  function answer(request: Request): Reply {
    if (request.kind === "watch") {
      const library = dcgm ?? load(request.target.libraries, parent, meter);
      if ("kind" in library) return { problem: library };
      dcgm = library;
      session ??= start(library, request.target);
      return { engine: session.info, gpus: session.watches.add(request.gpus) };
    }
    if (!dcgm || !session) throw new Error("nothing is watched");
    const successor = request.lookFor && connectIfRunning(dcgm, request.lookFor);
    successor?.close();
    return successor ? { problem: { kind: "handover" } } : { engine: session.info, gpus: session.watches.read() };
  }

  return {
    answer(request) {
      try {
        return answer(request);
      } catch (error) {
        return { problem: problemOf(error) };
      }
    },
    close() {
      session?.engine.close();
      dcgm?.attempt("dcgmShutdown");
    },
  };
}
