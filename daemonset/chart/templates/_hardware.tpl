{{/*
A pod's runtime class and mounts are the same on every node of a DaemonSet, and a pod does not start where one of
them is lacking. So a release for several kinds of hardware has one DaemonSet for each mix of them, and the node
affinities here give every node to exactly one.

Helm's templates return only text, so lists come back as JSON. "Alternatives" are lists of match expressions, of
which a node must meet one list in full.
*/}}

{{/* Takes .Values.hardware. Gives every mix of its kinds, or one empty mix when there are none. */}}
{{- define "accelens.mixes" -}}
{{- $mixes := list }}
{{- range $kind, $_ := . }}
  {{- $larger := list (list $kind) }}
  {{- range $mix := $mixes }}{{ $larger = append $larger (append $mix $kind) }}{{ end }}
  {{- $mixes = concat $mixes $larger }}
{{- end }}
{{- $mixes | default (list list) | toJson }}
{{- end }}

{{/* Takes match expressions. Gives the alternatives for a node that does not meet all of them. */}}
{{- define "accelens.negated" -}}
{{- $opposites := dict "In" "NotIn" "NotIn" "In" "Exists" "DoesNotExist" "DoesNotExist" "Exists" }}
{{- $alternatives := list }}
{{- range . }}
  {{- $alternatives = append $alternatives (list (set (deepCopy .) "operator" (get $opposites .operator))) }}
{{- end }}
{{- toJson $alternatives }}
{{- end }}

{{/* Takes `values` and `alternatives`. Narrows the node affinity in `values` to the nodes that meet one of them. */}}
{{- define "accelens.requireOneOf" -}}
{{- $key := "requiredDuringSchedulingIgnoredDuringExecution" }}
{{- $affinity := .values.affinity | default dict }}
{{- $nodeAffinity := $affinity.nodeAffinity | default dict }}
{{- $terms := list }}
{{- range $term := dig $key "nodeSelectorTerms" (list dict) $nodeAffinity }}
  {{- range $expressions := $.alternatives }}
    {{- $all := concat ($term.matchExpressions | default list) $expressions }}
    {{- $terms = append $terms (set (deepCopy $term) "matchExpressions" $all) }}
  {{- end }}
{{- end }}
{{- $_ := set $nodeAffinity $key (dict "nodeSelectorTerms" $terms) }}
{{- $_ := set .values "affinity" (set $affinity "nodeAffinity" $nodeAffinity) }}
{{- end }}

{{/* Takes `values` and `mix`. Narrows `values` to the nodes that have the kinds in the mix and no other. */}}
{{- define "accelens.placeOn" -}}
{{- $values := .values }}
{{- $selector := deepCopy ($values.nodeSelector | default dict) }}
{{- range $name, $kind := $values.hardware }}
  {{- if has $name $.mix }}
    {{- range $expressions := $kind.except }}
      {{- $alternatives := include "accelens.negated" $expressions | fromJsonArray }}
      {{- include "accelens.requireOneOf" (dict "values" $values "alternatives" $alternatives) }}
    {{- end }}
  {{- else }}
    {{- $alternatives := list }}
    {{- range $key := $kind.nodeSelector }}
      {{- if hasKey $selector $key }}
        {{- $lacksLabel := dict "key" $key "operator" "NotIn" "values" (list (toString (get $selector $key))) }}
        {{- $alternatives = append $alternatives (list $lacksLabel) }}
        {{- $_ := unset $values.nodeSelector $key }}
      {{- end }}
    {{- end }}
    {{- range $expressions := $kind.except }}{{ $alternatives = append $alternatives $expressions }}{{ end }}
    {{- if not $alternatives }}
      {{- fail (printf "hardware.%s tells no node from another: name one of nodeSelector's keys in hardware.%s.nodeSelector" $name $name) }}
    {{- end }}
    {{- include "accelens.requireOneOf" (dict "values" $values "alternatives" $alternatives) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes `values` and `mix`. Takes out of `values` what only kinds outside the mix need. */}}
{{- define "accelens.equipFor" -}}
{{- $values := .values }}
{{- $privileges := $values.privileges }}
{{- $needed := dict "hostMounts" list "env" list "privileged" false "gpus" list }}
{{- range $name := .mix }}
  {{- $kind := get $values.hardware $name }}
  {{- $_ := set $needed "hostMounts" (concat $needed.hostMounts ($kind.hostMounts | default list)) }}
  {{- $_ := set $needed "env" (concat $needed.env ($kind.env | default list)) }}
  {{- $_ := set $needed "privileged" (or $needed.privileged $kind.privileged) }}
  {{- with $kind.gpus }}{{ $_ := set $needed "gpus" (append $needed.gpus .) }}{{ end }}
{{- end }}
{{- range $kind := $values.hardware }}
  {{- range $kind.hostMounts }}
    {{- if not (has . $needed.hostMounts) }}{{ $_ := unset $privileges.hostMounts . }}{{ end }}
  {{- end }}
  {{- range $kind.env }}
    {{- if not (has . $needed.env) }}{{ $_ := unset $values.agent.env . }}{{ end }}
  {{- end }}
  {{- if and $kind.privileged (not $needed.privileged) }}{{ $_ := set $privileges "privileged" false }}{{ end }}
  {{- if eq ($kind.gpus | default "") "runtime" }}
    {{- /* The other presets turn the runtime's GPUs off, whichever of them comes last. */}}
    {{- $_ := set $privileges "nvidiaDevices" (has "runtime" $needed.gpus) }}
    {{- if not $privileges.nvidiaDevices }}
      {{- $_ := set $values "runtimeClassName" "" }}
      {{- $_ := set $values "gpuOperator" dict }}
      {{- $_ := unset ($values.podAnnotations | default dict) "nvidia.cdi.k8s.io/container.agent" }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not $needed.gpus }}
  {{- $_ := set $values.agent "dcgmHost" "" }}
  {{- $_ := set $privileges "dcgmProfiling" false }}
  {{- $_ := set $privileges "migMonitoring" false }}
{{- end }}
{{- end }}
