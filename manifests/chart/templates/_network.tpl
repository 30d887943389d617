{{- /* The operator's policies follow the settings by themselves. These are the manifests', which hold the defaults. */}}
{{- define "cortex.policy" }}
  {{- $settings := .Values.settings }}
  {{- $replacements := dict "traefik" $settings.traefik "otel-collector" $settings.collector }}
  {{- range $direction, $side := dict "ingress" "from" "egress" "to" }}
    {{- range $rule := get $.object.spec $direction | default list }}
      {{- if hasKey $rule $side }}
        {{- $peers := list }}
        {{- range get $rule $side }}
          {{- $name := dig "podSelector" "matchLabels" "app.kubernetes.io/name" "" . }}
          {{- $peers = concat $peers (get $replacements $name | default (list .)) }}
        {{- end }}
        {{- $_ := set $rule $side $peers }}
      {{- else if eq $direction "egress" }}
        {{- /* Only the rules for the API server name no destination. */}}
        {{- with $settings.apiServer }}{{ $_ := set $rule "to" . }}{{ end }}
        {{- $ports := list }}
        {{- range $settings.apiServerPorts }}{{ $ports = append $ports (dict "port" .) }}{{ end }}
        {{- with $ports }}{{ $_ := set $rule "ports" . }}{{ end }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- define "cortex.dashboardRoute" }}
  {{- $settings := .Values.settings }}
  {{- $host := .Values.memory.host | default (dig "oidc" "pageHosts" "memory" "" $settings) }}
  {{- if and $settings.host (not $host) }}{{ $host = printf "memory.%s" $settings.host }}{{ end }}
  {{- range $route := .object.spec.routes }}
    {{- /* Traefik reads a rule's arguments as Go strings, which is what %q writes. */}}
    {{- with $host }}{{ $_ := set $route "match" (printf "Host(%q)" .) }}{{ end }}
    {{- $_ := set $route "middlewares" (concat ($settings.middlewares | default list) $route.middlewares) }}
  {{- end }}
  {{- range $key, $value := pick $settings "entryPoints" "tls" }}{{ $_ := set $.object.spec $key $value }}{{ end }}
{{- end }}

{{- define "cortex.dashboardLogin" }}
  {{- $auth := .object.spec.forwardAuth }}
  {{- $_ := set $auth "address" (replace ".cortex.svc" (printf ".%s.svc" .Release.Namespace) $auth.address) }}
{{- end }}
