{{- define "cortex.tag" }}{{ .Values.image.tag | default .Chart.AppVersion }}{{ end }}

{{- define "cortex.image" }}{{ .Values.image.repository }}:{{ include "cortex.tag" . }}{{ end }}

{{- /* Adds the value `pods` to a pod's template. The template's own labels win, since policies select by them. */}}
{{- define "cortex.pod" }}
  {{- $pods := deepCopy .Values.pods }}
  {{- with pick $pods "labels" "annotations" }}{{ $_ := merge $.template (dict "metadata" .) }}{{ end }}
  {{- with omit $pods "labels" "annotations" }}{{ $_ := merge $.template (dict "spec" .) }}{{ end }}
{{- end }}

{{- define "cortex.workload" }}
  {{- $spec := .object.spec }}
  {{- $pod := $spec.template.spec }}
  {{- include "cortex.pod" (dict "template" $spec.template "Values" .Values) }}

  {{- range $container := concat ($pod.initContainers | default list) $pod.containers }}
    {{- if hasPrefix "cortex:" .image }}{{ $_ := set . "image" (include "cortex.image" $) }}{{ end }}
    {{- if eq .name "mongodb" }}{{ $_ := set . "image" $.Values.memory.mongodbImage }}{{ end }}
    {{- with get $.Values.resources .name }}{{ $_ := mergeOverwrite $container.resources . }}{{ end }}
  {{- end }}

  {{- range .Values.settings.imagePullSecrets }}
    {{- $_ := set $pod "imagePullSecrets" (append ($pod.imagePullSecrets | default list) (dict "name" .)) }}
  {{- end }}

  {{- if eq (get .Values.settings "userIds") "assigned" }}
    {{- $_ := set $pod "securityContext" (omit $pod.securityContext "runAsUser" "runAsGroup" "fsGroup") }}
  {{- end }}

  {{- /* A pod reads its variables once, so it has to be replaced when they change. */}}
  {{- if and .Values.telemetry (contains "cortex-telemetry" (toJson $pod)) }}
    {{- $digest := dict "cortex.dev/telemetry" (toJson .Values.telemetry | sha256sum) }}
    {{- $_ := merge $spec.template.metadata (dict "annotations" $digest) }}
  {{- end }}

  {{- $isAutoscaled := and .Values.replicated (not (hasKey $spec "replicas")) }}
  {{- with get .Values.replicas .object.metadata.name }}
    {{- if not $isAutoscaled }}{{ $_ := set $spec "replicas" . }}{{ end }}
  {{- end }}

  {{- if eq .object.kind "StatefulSet" }}
    {{- $stored := lookup .object.apiVersion .object.kind .Release.Namespace .object.metadata.name }}
    {{- if gt (dig "spec" "replicas" 0 $stored | int) (int $spec.replicas) }}
      {{- fail "MongoDB has more members than these values give it, and would lose its majority. Keep replicated: true" }}
    {{- end }}
  {{- end }}

  {{- range $claim := $spec.volumeClaimTemplates }}
    {{- with $.Values.memory.storageSize }}{{ $_ := set $claim.spec.resources.requests "storage" . }}{{ end }}
    {{- with $.Values.memory.storageClassName }}{{ $_ := set $claim.spec "storageClassName" . }}{{ end }}
  {{- end }}
{{- end }}

{{- define "cortex.server" }}
  {{- $_ := set .object.spec "image" (include "cortex.image" .) }}
  {{- $template := .object.spec.podTemplate | default dict }}
  {{- include "cortex.pod" (dict "template" $template "Values" .Values) }}
  {{- with $template }}{{ $_ := set $.object.spec "podTemplate" . }}{{ end }}
{{- end }}

{{- define "cortex.autoscaler" }}
  {{- $spec := .object.spec }}
  {{- with get .Values.replicas $spec.scaleTargetRef.name }}
    {{- $_ := set $spec "minReplicas" . }}
    {{- $_ := set $spec "maxReplicas" (max . $spec.maxReplicas) }}
  {{- end }}
{{- end }}
