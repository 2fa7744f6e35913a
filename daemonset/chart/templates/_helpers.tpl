{{/*
`helm upgrade --reuse-values` keeps the defaults of the release that it upgrades, so every template must also work
when a value that came after 0.1.0 is absent.
*/}}

{{- define "accelens.appName" -}}
{{- .Values.nameOverride | default "accelens" -}}
{{- end }}

{{- define "accelens.name" -}}
{{- $app := include "accelens.appName" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $app) (contains $app .Release.Name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "accelens.serviceAccount" -}}
{{- $account := .Values.serviceAccount | default dict }}
{{- $account.name | default (ternary (include "accelens.name" .) "default" (dig "create" true $account)) -}}
{{- end }}

{{- define "accelens.image" -}}
{{- $image := .Values.image }}
{{- if and $image.digest (not $image.tag) }}
  {{- printf "%s@%s" $image.repository $image.digest | quote }}
{{- else }}
  {{- list (printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion)) $image.digest | compact | join "@" | quote }}
{{- end }}
{{- end }}

{{- define "accelens.selector" -}}
app.kubernetes.io/name: {{ include "accelens.appName" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "accelens.labels" -}}
{{ include "accelens.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- with .Values.commonLabels }}
{{ include "accelens.texts" . }}
{{- end }}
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

{{/* Takes a list of the chart's context and the kind of role. */}}
{{- define "accelens.binding" -}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ last . }}
  name: {{ include "accelens.name" (first .) }}
subjects:
  - kind: ServiceAccount
    name: {{ include "accelens.serviceAccount" (first .) | quote }}
    namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}
