{{- $settings := .Values.prometheusRule }}
{{- if $settings.enabled }}
{{- /* The rules hold Prometheus's own templates, so they never pass through tpl. */}}
{{- $groups := list }}
{{- range $file, $_ := .Files.Glob "files/rules/*.yml" }}
  {{- $groups = concat $groups ($.Files.Get $file | fromYaml).groups }}
{{- end }}
{{- $alerts := list }}
{{- range $group := $groups }}
  {{- $kept := list }}
  {{- range $rule := $group.rules }}
    {{- if $rule.alert }}
      {{- $alerts = append $alerts $rule.alert }}
      {{- with $settings.runbookBase }}
        {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
      {{- end }}
      {{- with $settings.alertLabels }}
        {{- $_ := set $rule "labels" (merge (include "accelens.texts" . | fromYaml) $rule.labels) }}
      {{- end }}
    {{- end }}
    {{- if not (has $rule.alert ($settings.disabledAlerts | default list)) }}{{ $kept = append $kept $rule }}{{ end }}
  {{- end }}
  {{- $_ := set $group "rules" $kept }}
{{- end }}
{{- range $settings.disabledAlerts }}
  {{- if not (has . $alerts) }}{{ fail (printf "prometheusRule.disabledAlerts: there is no alert named %s" .) }}{{ end }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "accelens.metadata" . | nindent 2 }}
    {{- with $settings.labels }}{{ include "accelens.texts" . | nindent 4 }}{{ end }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
