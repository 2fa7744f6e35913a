{{- if .Values.dashboards.enabled }}
{{- /* One ConfigMap each, to stay under the 256 KiB that `kubectl apply` allows. */}}
{{- range $file, $_ := .Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "accelens.name" $ }}-{{ base $file | trimSuffix ".json" | trimPrefix "accelens-" }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "accelens.labels" $ | nindent 4 }}
    {{- with $.Values.dashboards.labels }}{{ include "accelens.texts" . | nindent 4 }}{{ end }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- include "accelens.texts" . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar writes all keys to one folder, where another chart may have a node.json too. */}}
  accelens-{{ base $file | trimPrefix "accelens-" }}: {{ $.Files.Get $file | toJson }}
{{- end }}
{{- end }}
