{{- /*
A namespace that Helm makes gets the label that holds its pods to the `restricted` level. It outlives the release, since
the volumes are in it. Someone else's namespace is never changed.
*/}}
{{- $name := .Release.Namespace }}
{{- if or (eq $name "default") (hasPrefix "kube-" $name) }}
  {{- fail (printf "Cortex denies all other traffic in its namespace, so it cannot share %q. Pass: --namespace cortex --create-namespace" $name) }}
{{- else if .Values.clusterObjects }}
  {{- $stored := lookup "v1" "Namespace" "" $name }}
  {{- $labels := dig "metadata" "labels" dict $stored }}
  {{- $isOurs := eq (dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $stored) $name }}
  {{- $level := "pod-security.kubernetes.io/enforce" }}
  {{- if or (not $stored) $isOurs }}
    {{- $namespace := .Files.Get "built/namespace.yaml" | fromYaml }}
    {{- $_ := set $namespace.metadata "name" $name }}
    {{- $_ := set $namespace.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{ toYaml $namespace }}
  {{- else if not (hasKey $labels $level) }}
    {{- fail (printf "Namespace %q has no Pod Security level, so a server could ask for a privileged pod. Run: kubectl label namespace %s %s=restricted" $name $name $level) }}
  {{- end }}
{{- end }}
