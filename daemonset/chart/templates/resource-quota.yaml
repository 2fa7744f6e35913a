{{- /* Outside kube-system, GKE admits a pod of a system priority only where a quota covers that priority. */}}
{{- if and (hasPrefix "system-" (.Values.priorityClassName | default "")) (contains "-gke" .Capabilities.KubeVersion.Version) -}}
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
spec:
  hard:
    pods: "100k"
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [{{ .Values.priorityClassName }}]
{{- end }}
