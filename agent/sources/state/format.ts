// Checks a state file. The model's schemas are not used for this, because their library would stay in the agent's memory.
import { DRAIN_ACTIONS } from "../../model/health.ts";
import {
  type ErrorRecord,
  type KnownDevice,
  type KnownPort,
  NODE_STATE_VERSION,
  type NodeState,
} from "../../model/node-state.ts";

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === "string";
const isFlag: Check = (value) => typeof value === "boolean";
const isCount: Check = (value) => Number.isSafeInteger(value) && Number(value) >= 0;
const isTime: Check = (value) => Number.isSafeInteger(value);

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

function oneOf(words: readonly unknown[]): Check {
  return (value) => words.includes(value);
}

function listOf<T>(fields: Record<keyof T, Check>): Check {
  return (value) => Array.isArray(value) && value.every((item) => isObject(item) && !wrongField(item, fields));
}

function wrongField(value: Record<string, unknown>, fields: Record<string, Check>): string | undefined {
  return Object.entries(fields).find(([name, check]) => !check(value[name]))?.[0];
}

const STATE_FIELDS: Record<keyof NodeState, Check> = {
  version: oneOf([NODE_STATE_VERSION]),
  bootId: optional(isText),
  clearId: optional(isText),
  bookmark: optional(isText),
  mostDevices: (value) => isObject(value) && Object.values(value).every(isCount),
  errors: listOf<ErrorRecord>({
    kind: oneOf(["xid", "sxid"]),
    code: isCount,
    place: isText,
    uuid: optional(isText),
    fatal: optional(isFlag),
    count: isCount,
    lastSeen: isTime,
    victim: optional(isText),
    action: optional(oneOf(DRAIN_ACTIONS)),
    since: optional(isTime),
  }),
  devices: listOf<KnownDevice>({
    vendor: isText,
    device: isText,
    uuid: isText,
    place: isText,
    mostLinksUp: optional(isCount),
    failedRecoveries: optional(isCount),
    recovery: optional(oneOf(DRAIN_ACTIONS)),
  }),
  ports: listOf<KnownPort>({ name: isText, address: optional(isText) }),
};

/** The state, or in words why the text is none. */
export function parseState(text: string): NodeState | string {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return "it is not JSON";
  }
  if (!isObject(value)) return "it is no JSON object";
  if (typeof value.version === "number" && value.version > NODE_STATE_VERSION) {
    return `it has version ${value.version}, from a newer accelens`;
  }
  const wrong = wrongField(value, STATE_FIELDS);
  return wrong ? `its field ${wrong} is missing or wrong` : (value as unknown as NodeState);
}
