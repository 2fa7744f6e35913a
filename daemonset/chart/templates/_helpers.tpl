{{- define "accelens.name" -}}
{{- if contains "accelens" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-accelens{{ end -}}
{{- end }}

{{- define "accelens.selector" -}}
app.kubernetes.io/name: accelens
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "accelens.labels" -}}
{{ include "accelens.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* Name, namespace and labels. Further labels can follow. */}}
{{- define "accelens.metadata" -}}
name: {{ include "accelens.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "accelens.labels" . | nindent 2 }}
{{- end }}

{{/* A value as quoted text. `--set x=true` gives a boolean, and a values file gives 1e+06 for 1000000. */}}
{{- define "accelens.text" -}}
{{- if kindIs "string" . }}{{ quote . }}{{ else }}{{ toJson . | quote }}{{ end -}}
{{- end }}

{{- define "accelens.texts" -}}
{{- $lines := list }}
{{- range $key, $value := . }}
{{- $lines = append $lines (printf "%s: %s" $key (include "accelens.text" $value)) }}
{{- end }}
{{- join "\n" $lines }}
{{- end }}

{{- define "accelens.scheme" -}}
{{- if and .Values.webConfig.secretName .Values.webConfig.tls }}https{{ else }}http{{ end -}}
{{- end }}

{{/* Takes a list of the chart's context and a path. */}}
{{- define "accelens.probe" -}}
{{- $root := first . -}}
{{- if and $root.Values.webConfig.secretName $root.Values.webConfig.clientCertificates -}}
tcpSocket:
  port: metrics
{{- else -}}
httpGet:
  path: {{ last . }}
  port: metrics
  scheme: {{ include "accelens.scheme" $root | upper }}
{{- end }}
timeoutSeconds: 5
{{- end }}

{{/* Takes .Values.privileges. */}}
{{- define "accelens.securityContext" -}}
{{- $added := list }}
{{- if .inspectProcesses }}{{ $added = concat $added (list "SYS_PTRACE" "DAC_READ_SEARCH") }}{{ end }}
{{- if or .dcgmProfiling .migMonitoring }}{{ $added = append $added "SYS_ADMIN" }}{{ end }}
{{- /* Kubernetes gives added capabilities only to UID 0. */}}
{{- $user := ternary 0 65532 (or .podResources .privileged $added | empty | not) -}}
readOnlyRootFilesystem: true
runAsNonRoot: {{ ne $user 0 }}
runAsUser: {{ $user }}
runAsGroup: {{ $user }}
{{- if .privileged }}
privileged: true
{{- else }}
allowPrivilegeEscalation: {{ has "SYS_ADMIN" $added }}
seccompProfile:
  type: RuntimeDefault
capabilities:
  drop: [ALL]
  {{- with $added }}
  add: [{{ join ", " . }}]
  {{- end }}
{{- end }}
{{- if .seLinuxUnconfined }}
seLinuxOptions:
  type: spc_t
{{- end }}
{{- end }}

{{/* Takes a list of the chart's context and the kind of role. */}}
{{- define "accelens.binding" -}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ last . }}
  name: {{ include "accelens.name" (first .) }}
subjects:
  - kind: ServiceAccount
    name: {{ include "accelens.name" (first .) }}
    namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}
