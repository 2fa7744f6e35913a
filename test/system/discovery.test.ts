import { describe, expect, it } from "vitest";
import { inNamespace, lacksNamespaces } from "../support/namespace.ts";
import { lacks } from "../support/tools.ts";

const SCENARIOS = new URL("discovery.scenario.ts", import.meta.url);

describe
  .skipIf(lacksNamespaces() || lacks("cc", "nsenter", "setpriv"))
  .concurrent("discovery on a real /proc", { timeout: 300_000 }, () => {
    it.each([
      ["auto", [9300]],
      ["all", [7000, 9300]],
    ])("under %s a training job gets no connection at all", async (mode, tried) => {
      const { jobPorts, contacts, bystanderContacts, endpoints, listeners } = await inNamespace(
        SCENARIOS,
        "training",
        mode,
      );
      expect(contacts).toEqual([]);
      expect(bystanderContacts).toEqual(tried);
      expect(endpoints).toMatchObject([
        { endpoint: "127.0.0.1:9400", up: true, series: [{ name: "loss", value: 0.5 }] },
      ]);
      const ofJob = listeners.filter(({ port }) => jobPorts.includes(port));
      expect(ofJob).toEqual(Array(9).fill(expect.objectContaining({ tried: false, pid: expect.any(Number) })));
    });

    it("reaches into another network namespace, but never takes its loopback for our own", async () => {
      const { pid, doctor, withoutCapabilities, contacts, printed } = await inNamespace(SCENARIOS, "containers");
      for (const { endpoints } of [doctor, withoutCapabilities]) {
        expect(endpoints).toMatchObject([{ endpoint: "10.9.1.2:8000", up: true, pid }]);
      }
      expect(doctor.listeners).toContainEqual(
        expect.objectContaining({ port: 7001, reason: expect.stringContaining("loopback") }),
      );
      expect(JSON.stringify(withoutCapabilities.sources)).toContain("SYS_PTRACE");
      expect(contacts).toEqual([]);
      expect(printed).not.toContain("sk-secret");
    });

    it("finds an engine that starts later, keeps one that has gone listed, and shows no API key", async () => {
      const { before, after, pids, printed } = await inNamespace(SCENARIOS, "comingAndGoing");
      expect([before.pid, after.pid]).toEqual(pids);
      expect(printed).not.toContain("sk-secret");
    });
  });
