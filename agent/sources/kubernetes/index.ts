import type { SourceGroup } from "../../model/source.ts";
import { kubeApi, kubeCredentials, podLabels, podLogRoot, podResourcesSocket } from "./settings.ts";

export const kubernetes: SourceGroup = {
  settings: [podResourcesSocket, podLogRoot, kubeApi, kubeCredentials, podLabels],
  async create(context) {
    const [{ podsSource }, { kubeletSource }] = await Promise.all([
      import("./pods-source.ts"),
      import("./kubelet-source.ts"),
    ]);
    return [await podsSource(context, process.env), kubeletSource(context, process.env)];
  },
};
