receivers:
  otlp:
    protocols:
      grpc: { endpoint: '0.0.0.0:4317' }
      http: { endpoint: '0.0.0.0:4318' }
processors:
  memory_limiter: { check_interval: 1s, limit_percentage: 80, spike_limit_percentage: 20 }
  batch: {}
# The stores of manifests/platform/grafana. Point these at your own in their place.
exporters:
  otlp_http/metrics: { endpoint: 'http://prometheus:9090/api/v1/otlp' }
  otlp_http/traces: { endpoint: 'http://tempo:4318' }
  otlp_http/logs: { endpoint: 'http://loki:3100/otlp' }
extensions:
  health_check: { endpoint: '0.0.0.0:13133' }
service:
  extensions: [health_check]
  pipelines:
    metrics: { receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_http/metrics] }
    traces: { receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_http/traces] }
    logs: { receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_http/logs] }
