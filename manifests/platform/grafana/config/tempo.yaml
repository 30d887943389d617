server:
  http_listen_port: 3200
distributor:
  receivers:
    otlp:
      protocols:
        http: { endpoint: '0.0.0.0:4318' }
overrides:
  defaults:
    compaction: { block_retention: 72h }
storage:
  trace:
    backend: local
    wal: { path: /var/tempo/wal }
    local: { path: /var/tempo/blocks }
usage_report:
  reporting_enabled: false
