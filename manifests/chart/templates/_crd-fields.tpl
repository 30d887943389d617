{{- /* The path of every field of a CRD, with spaces between them. */}}
{{- define "cortex.crdFields" }}
  {{- range dig "spec" "versions" list . }}{{ include "cortex.fieldsUnder" (list .name .schema.openAPIV3Schema) }}{{ end }}
{{- end }}

{{- define "cortex.fieldsUnder" }}
  {{- $path := first . }}
  {{- $schema := last . }}
  {{- range $name, $field := ($schema.items | default $schema).properties }}
    {{- printf "%s.%s " $path $name }}
    {{- include "cortex.fieldsUnder" (list (printf "%s.%s" $path $name) $field) }}
  {{- end }}
{{- end }}
