import type { Endpoint, Reach } from "../../../model/endpoint.ts";

/** Something to read. */
export interface Target {
  origin: Endpoint["origin"];
  /** The first that takes a connection is used from then on. They differ only in their host, and none has credentials. */
  urls: readonly [URL, ...URL[]];
  /** The user named no path, so that of the engine behind the port is used when one is known. */
  isPathGuessed?: boolean;
  /** Tried in turn when there are no metrics at the path of `urls`. */
  otherPaths?: readonly string[];
  /** Replaces `host:port` where that is taken. */
  label?: string;
  /** Without this, one failed request settles that it is no metrics endpoint. */
  expected: boolean;
  reach: Reach;
  tls?: { ca?: string; rejectUnauthorized?: boolean };
  authorization?: () => string;
}
