// The program of an NVML driver process.
import { runDriver } from "../../../../access/driver/child.ts";
import type { LibraryFault, Notice, Reply, Request } from "../messages.ts";
import { openSession, Session } from "./session.ts";

await runDriver<Request, Reply, Notice>((parent) => {
  let opened: Session | LibraryFault | undefined;
  return {
    answer(request) {
      opened ??= openSession(request, parent);
      return opened instanceof Session ? opened.read(request) : { fault: opened };
    },
    afterReply: () => opened instanceof Session && opened.measurePcie(),
    close: () => opened instanceof Session && opened.close(),
  };
});
