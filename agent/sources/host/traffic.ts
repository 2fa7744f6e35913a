import { existsSync } from "node:fs";
import type { Traffic } from "./parse.ts";

export interface Flow {
  totals: [number, number];
  /** Bytes a second since the reading before. */
  rates?: [number, number];
}

/**
 * Sums disks or interfaces. After the first reading it adds only each one's own growth, so one that goes away, resets
 * or arrives with a past causes neither a drop nor a burst.
 */
export function trafficMeter(): (traffic: Traffic, at: number) => Flow | undefined {
  let previous: { traffic: Traffic; at: number } | undefined;
  let inward = 0;
  let outward = 0;
  return (traffic, at) => {
    if (traffic.size === 0) return undefined;
    let gainedIn = 0;
    let gainedOut = 0;
    for (const [name, now] of traffic) {
      const [inBefore = 0, outBefore = 0] = previous ? (previous.traffic.get(name) ?? now) : [];
      gainedIn += Math.max(0, now[0] - inBefore);
      gainedOut += Math.max(0, now[1] - outBefore);
    }
    const seconds = (at - (previous?.at ?? at)) / 1000;
    previous = { traffic, at };
    inward += gainedIn;
    outward += gainedOut;
    return {
      totals: [inward, outward],
      rates: seconds > 0 ? [Math.round(gainedIn / seconds), Math.round(gainedOut / seconds)] : undefined,
    };
  };
}

/** The names that the kernel and udev give to network cards. A dot would make it a VLAN. */
const CARD_NAME = /^(?:eth\d+|en[opsxPc]\w+|em\d+|p\d+p\d+|ib\w+|wl\w+|ww\w+|hsn\d+)$/;

/** Keeps the interfaces that have hardware behind them: bridges, bonds, VLANs, tunnels and veths repeat their traffic. */
export function cardFilter(sysRoot: string): (interfaces: Traffic) => Traffic {
  const has = (name: string, link: string): boolean => existsSync(`${sysRoot}/class/net/${name}/${link}`);
  let isCard = new Map<string, boolean>();
  return (interfaces) => {
    const names = [...interfaces.keys()];
    if (names.some((name) => !isCard.has(name))) {
      // A virtual function under a paravirtual card, as on Azure, is counted by that card.
      const look = (name: string): boolean => has(name, "device") && !has(name, "master/device");
      isCard = new Map(names.map((name) => [name, isCard.get(name) ?? look(name)]));
    }
    const cards = [...interfaces].filter(([name]) => isCard.get(name));
    // A container's own /sys knows no hardware, which leaves the names to go by.
    return new Map(cards.length > 0 ? cards : [...interfaces].filter(([name]) => CARD_NAME.test(name)));
  };
}
