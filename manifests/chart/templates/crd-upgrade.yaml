{{- /*
Helm applies crds/ at an install and never at an upgrade, and an old CRD silently drops a new field, even a restriction.
As ordinary templates they would come too late for the McpServer memory, and belong to one release though installs share
them. So an upgrade applies them as hooks, and Helm never deletes a CRD that is a hook. Argo CD would, but it renders
with no cluster, where `lookup` finds nothing, and it applies crds/ at every sync.
*/}}
{{- if and .Values.clusterObjects .Release.IsUpgrade (lookup "v1" "Namespace" "" .Release.Namespace) }}
  {{- range $path, $_ := .Files.Glob "crds/*" }}
    {{- $crd := $.Files.Get $path | fromYaml }}
    {{- $stored := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
    {{- $ours := include "cortex.crdFields" $crd | splitList " " | compact }}
    {{- $theirs := include "cortex.crdFields" $stored | splitList " " | compact }}
    {{- $all := len (concat $ours $theirs | uniq) }}

    {{- $otherManagers := list }}
    {{- range dig "metadata" "managedFields" list $stored }}
      {{- $ownsSchema := hasKey (dig "fieldsV1" "f:spec" dict .) "f:versions" }}
      {{- if and $ownsSchema (ne (printf "%s %s" .manager .operation) "helm Apply") }}
        {{- $otherManagers = append $otherManagers .manager }}
      {{- end }}
    {{- end }}

    {{- if and $otherManagers (gt $all (len $theirs)) }}
      {{- fail (printf "The CRD %s lacks fields of this version, and is managed by %s. Upgrade it there first, or run: helm show crds CHART | kubectl apply --server-side --force-conflicts --field-manager=helm -f -" $crd.metadata.name (join ", " $otherManagers)) }}
    {{- end }}
    {{- /* A stored CRD with fields that this chart lacks is from a newer install, which still needs them. */}}
    {{- if and (not $otherManagers) (eq $all (len $ours)) }}
      {{- $_ := set $crd.metadata.annotations "helm.sh/hook" "pre-upgrade" }}
---
{{ toYaml $crd }}
    {{- end }}
  {{- end }}
{{- end }}
