import type { Listener } from "../../agent/model/endpoint.ts";
import { missingFigures } from "../../agent/model/missing-figures.ts";
import type { Note, Snapshot } from "../../agent/model/snapshot.ts";
import type { Table } from "../../common/table.ts";
import { ABSENT, counted } from "../../common/text/format.ts";
import * as report from "../../exporters/tables/snapshot-tables.ts";
import { printJson, printReport } from "../../toolkit/report/print.ts";

function identityTable({ devices }: Snapshot): Table {
  return {
    title: "Devices",
    columns: ["Device", "Model", "State", "Driver", "Lanes from"],
    empty: "None was found; each source above says why.",
    rows: devices.map(({ device, model, up, driverVersion, laneSource, downReason }) => ({
      cells: [device, model ?? ABSENT, up ? "up" : "DOWN", driverVersion ?? ABSENT, laneSource],
      remarks: [downReason],
      alarm: up ? undefined : "critical",
    })),
  };
}

function listenerTable(listeners: Listener[]): Table {
  return {
    title: "Listeners",
    columns: ["Address", "Port", "PID", "Process", "Tried", "Why"],
    rows: listeners.map(({ address, port, pid, process, tried, reason }) => ({
      cells: [address, String(port), String(pid ?? ABSENT), process ?? ABSENT, tried ? "yes" : "no", reason],
    })),
  };
}

function compatTable(notes: Note[]): Table {
  return {
    title: "Compatibility names",
    columns: ["Not supplied"],
    rows: notes.map(({ detail, fix }) => ({ cells: [detail], remarks: [fix] })),
  };
}

function summaryOf({ devices, engines, sources }: Snapshot): string {
  const down = devices.filter(({ up }) => !up).length;
  const troubled = sources
    .filter(({ state }) => state === "failed" || state === "degraded")
    .map(({ source }) => source);
  const found = `${counted(devices.length, "device")}${down > 0 ? ` (${down} down)` : ""}, ${counted(engines.length, "engine")}`;
  return troubled.length > 0 ? `${found}; look at: ${troubled.join(", ")}` : found;
}

export function printDiagnosis(snapshot: Snapshot, listeners: Listener[], compat: Note[], asJson: boolean): void {
  const { version, agent, sources, endpoints, findings, health } = snapshot;
  if (asJson) {
    const devices = snapshot.devices.map(
      ({ vendor, device, uuid, model, up, downReason, driverVersion, laneSource, laneHint }) => ({
        vendor,
        device,
        uuid,
        model,
        up,
        downReason,
        driverVersion,
        laneSource,
        laneHint,
      }),
    );
    printJson({
      version,
      agent,
      health,
      sources,
      devices,
      endpoints,
      missingFigures: missingFigures(snapshot),
      listeners,
      findings,
      compat,
    });
    return;
  }
  printReport(snapshot, summaryOf(snapshot), [
    report.verdictTable(snapshot),
    report.sourceTable(snapshot),
    identityTable(snapshot),
    report.missingLaneTable(snapshot),
    report.endpointTable(snapshot),
    report.missingFigureTable(snapshot),
    listenerTable(listeners),
    compatTable(compat),
    report.findingTable(snapshot),
  ]);
}
