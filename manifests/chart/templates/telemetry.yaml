{{- with .Values.telemetry }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: cortex-telemetry
  namespace: {{ quote $.Release.Namespace }}
data:
  {{- /* Helm reads a number as a float, which `toString` would write with an exponent. */}}
  {{- range $name, $value := . }}
  {{ toJson $name }}: {{ kindIs "string" $value | ternary $value (toJson $value) | toJson }}
  {{- end }}
{{- end }}
