# A Prometheus rule file. `groups` also fits the spec of a PrometheusRule.
groups:
  - name: cortex
    rules:
      - alert: CortexCallsFailing
        # A tool's own error, a denial and a caller's mistake are not the server's failure.
        expr: |
          sum by (cortex_server) (rate(mcp_client_operation_duration_seconds_count{cortex_server!="", error_type!~"|tool_error|cancelled|-32601|-32602"}[5m]))
            / sum by (cortex_server) (rate(mcp_client_operation_duration_seconds_count{cortex_server!=""}[5m]))
            > 0.2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a fifth of the calls to {{ $labels.cortex_server }} fail or time out.
      - alert: CortexGuardrailsRefusing
        expr: sum by (cortex_server) (rate(mcp_server_operation_duration_seconds_count{cortex_decision="failed"}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Calls to {{ $labels.cortex_server }} are refused because the sidecar or a processor does not answer.
      - alert: CortexProcessorFailing
        expr: sum by (cortex_processor) (rate(cortex_processor_failures_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The processor {{ $labels.cortex_processor }} does not answer. Under failOpen, calls pass unchecked.
      - alert: CortexAuthenticationFailing
        # A request with no credential is how every login begins, and an expired one how many refreshes do.
        expr: sum by (cortex_reason) (increase(cortex_auth_failures_total{cortex_reason!~"missing|expired"}[5m])) > 50
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Credentials keep being refused as {{ $labels.cortex_reason }}. The audit lines "refused" give the addresses.
      - alert: CortexServersNotReady
        expr: max(cortex_servers{state="failing"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} servers are not Ready. `kubectl get mcpservers -o wide` says why.'
      - alert: CortexReconcilesFailing
        expr: sum by (kind) (rate(cortex_reconcile_duration_seconds_count{result="error"}[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The operator keeps failing to reconcile a {{ $labels.kind }}. Its log says why.
