{{- /*
Adjusts the objects in built/, which kustomize made. Values are set as data and never pasted into YAML or evaluated, so
any text in them stays text.
*/}}
{{- $hasTraefik := .Capabilities.APIVersions.Has "traefik.io/v1alpha1" }}
{{- range $part := ternary (list "base" "memory") (list "base") .Values.memory.enabled }}
  {{- $file := printf "built/%s%s.yaml" $part (ternary "-replicated" "" $.Values.replicated) }}
  {{- range $object := $.Files.Get $file | fromYamlArray }}
    {{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
    {{- $context := dict "object" $object "Values" $.Values "Release" $.Release "Chart" $.Chart "Files" $.Files }}
    {{- if has $object.kind (list "Deployment" "StatefulSet") }}
      {{- include "cortex.workload" $context }}
    {{- else if eq $object.kind "McpServer" }}
      {{- include "cortex.server" $context }}
    {{- else if eq $object.kind "HorizontalPodAutoscaler" }}
      {{- include "cortex.autoscaler" $context }}
    {{- else if eq $object.kind "NetworkPolicy" }}
      {{- include "cortex.policy" $context }}
    {{- else if eq $object.kind "IngressRoute" }}
      {{- include "cortex.dashboardRoute" $context }}
    {{- else if eq $object.kind "Middleware" }}
      {{- include "cortex.dashboardLogin" $context }}
    {{- else if eq $object.kind "RoleBinding" }}
      {{- range $object.subjects }}{{ $_ := set . "namespace" $.Release.Namespace }}{{ end }}
    {{- else if eq $object.metadata.name "cortex-settings" }}
      {{- include "cortex.settings" $context }}
    {{- end }}
    {{- if or $hasTraefik (not (hasPrefix "traefik.io/" $object.apiVersion)) }}
---
{{ toYaml $object }}
    {{- end }}
  {{- end }}
{{- end }}
