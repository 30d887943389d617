{{- /* Each value is written as JSON, which is YAML that every parser reads in the same way. */}}
{{- define "cortex.settings" }}
  {{- $settings := deepCopy .Values.settings }}

  {{- /* A digest belongs to one image, so the agents' images take the tag alone. */}}
  {{- $tag := include "cortex.tag" . | splitList "@" | first }}
  {{- $images := dict }}
  {{- range .Files.Get "built/agents.yaml" | fromYamlArray }}
    {{- $_ := set $images . (printf "%s-%s:%s" $.Values.image.repository . $tag) }}
  {{- end }}
  {{- $_ := merge $settings (dict "agentImages" $images) }}

  {{- /* A login returns only to a host that the gateway knows. */}}
  {{- if and .Values.memory.enabled .Values.memory.host $settings.oidc }}
    {{- $_ := mergeOverwrite $settings.oidc (dict "pageHosts" (dict "memory" .Values.memory.host)) }}
  {{- end }}

  {{- range $key, $value := $settings }}{{ $_ := set $.object.data $key (toJson $value) }}{{ end }}
{{- end }}
