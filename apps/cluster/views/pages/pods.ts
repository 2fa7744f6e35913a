import { MUTED, TEXT, WARN } from "../../../../toolkit/terminal/style.ts";
import type { ClusterPod } from "../../picture/types/index.ts";
import { findingFacts } from "../parts/facts.ts";
import { age, figure, named, namespace, status, words } from "../parts/fields.ts";
import { aroundPods, nameOf } from "../parts/links.ts";
import { labelsText, listed, type Mark } from "../parts/marks.ts";
import type { Fact, Scene, Subject } from "../parts/scene.ts";
import { TablePage } from "../parts/table.ts";
import * as serving from "./serving-fields.ts";

export function podMark({ status, ready, problem }: ClusterPod): Mark {
  if (problem?.failing) return ["bad", status];
  if (ready) return ["good", status];
  if (status === "Succeeded" || status === "Completed") return ["off", status];
  return ["pending", status === "Running" ? "Not ready" : status];
}

export function podSubject({ id, name, model }: ClusterPod, { picture }: Scene): Subject {
  return {
    title: `Pod ${name}`,
    object: id,
    model,
    related: () => aroundPods(picture, [id]).filter((other) => other !== id),
  };
}

function deviceNames({ devices }: ClusterPod, { lookup }: Scene): string {
  return listed(devices.map((id) => lookup.devices.get(id)?.name ?? id));
}

export function podFacts(pod: ClusterPod, scene: Scene): Fact[] {
  const { problem } = pod;
  return [
    ["problem", problem && [problem.reason, problem.container, problem.message].filter(Boolean).join(": "), WARN],
    ...findingFacts(scene, pod.id),
    ["runs on", [pod.node, deviceNames(pod, scene)].filter(Boolean).join(": ")],
    ["workload", pod.workload && nameOf(pod.workload)],
    ["asks for", labelsText(pod.accelerators)],
    ["pools", listed(pod.pools.map(nameOf))],
    ["image", pod.container?.image],
    ["labels", labelsText(pod.labels), MUTED],
  ];
}

export const podsPage = new TablePage<ClusterPod>({
  view: "pods",
  summary: "Pods, with their node, devices and load",
  sources: ["pods", "figures"],
  rowsFrom: ["pods"],
  noun: "pod",
  empty: "No pods in view",
  rows: ({ picture }) => picture.pods,
  firstSort: "STATUS",
  fields: [
    named("NAME", 22, ({ name }) => name),
    namespace(),
    status("STATUS", 11, podMark),
    figure("RESTARTS", "count", ({ restarts }) => restarts, {
      measured: false,
      summed: true,
      optional: 1,
      style: ({ restarts }) => (restarts > 0 ? WARN : TEXT),
    }),
    words("ROLE", 7, ({ role }) => role, { optional: 3 }),
    words("MODEL", 14, ({ model }) => model, { optional: 6 }),
    named("NODE", 11, ({ node }) => node),
    words("DEVICES", 9, deviceNames, { optional: 5, grows: 13 }),
    serving.running(7),
    serving.waiting(4),
    serving.kvCache(4),
    serving.tokens(),
    words("IP", 15, ({ ip }) => ip, { optional: 8, grows: 0, style: () => MUTED }),
    age("AGE", ({ createdAt }) => createdAt, 1),
  ],
  subject: podSubject,
  facts: podFacts,
});
