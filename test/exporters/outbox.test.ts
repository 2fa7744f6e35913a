import { EventEmitter } from "node:events";
import { expect, it, onTestFinished, vi } from "vitest";
import { Outbox, RESPONSE_MS } from "../../exporters/http/outbox.ts";

function reading(outbox: Outbox, body: Buffer) {
  const socket = {
    destroyed: false,
    resetAndDestroy() {
      socket.destroyed = true;
    },
  };
  const raw = new EventEmitter();
  outbox.deliver({ request: { raw: { socket } }, raw } as never, body);
  return { socket, finish: () => raw.emit("close") };
}

const cutOff = (readers) => readers.map(({ socket }) => socket.destroyed);

it("counts a shared body once, and cuts off all readers of the oldest to make room", () => {
  const outbox = new Outbox(100);
  const shared = Buffer.alloc(40);
  const readers = [shared, shared, shared, Buffer.alloc(40)].map((body) => reading(outbox, body));
  expect(cutOff(readers)).toEqual([false, false, false, false]);
  readers.push(reading(outbox, Buffer.alloc(40)));
  expect(cutOff(readers)).toEqual([true, true, true, false, false]);
});

it("lets small bodies pass beside one above the whole budget, but not a second such", () => {
  const outbox = new Outbox(100);
  const huge = reading(outbox, Buffer.alloc(500));
  for (let turn = 0; turn < 10; turn++) reading(outbox, Buffer.alloc(20)).finish();
  expect(cutOff([huge])).toEqual([false]);
  reading(outbox, Buffer.alloc(500));
  expect(cutOff([huge])).toEqual([true]);
});

it("ends a response at its deadline, and leaves the connection of a finished one alone", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const outbox = new Outbox(100);
  const readers = [reading(outbox, Buffer.alloc(1)), reading(outbox, Buffer.alloc(1))];
  readers[1].finish();
  vi.advanceTimersByTime(RESPONSE_MS - 1);
  expect(cutOff(readers)).toEqual([false, false]);
  vi.advanceTimersByTime(1);
  expect(cutOff(readers)).toEqual([true, false]);
});
