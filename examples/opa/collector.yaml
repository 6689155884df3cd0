# Records an agent's tool calls together with Open Policy Agent's decisions on
# them. README.md has the commands.

receivers:
  otlp/audit:
    protocols:
      grpc:
        endpoint: localhost:4317
      http:
        endpoint: localhost:4318
  file_log/opa:
    include: [data/opa/decisions*.log]
    # No storage: the receiver would save its place in the file before the lines
    # are kept, and a crash between the two would lose them. So each start reads
    # the files again, and a line seen before changes nothing. Delete rotated
    # files within late_window.
    start_at: beginning
    # A line that was split could not be read.
    max_log_size: 16MiB
    force_flush_period: 0s
    # By default, lines that are refused are dropped.
    retry_on_failure:
      enabled: true
      max_elapsed_time: 0s

processors:
  audit_event:
    state:
      directory: data/state
    fingerprint_key_file: data/keys/fingerprint.key
    dialects:
      opa:
        paths: [agent/decision]
        verdict: result.allow
    defaults:
      # OPA's log cannot name the organization, and all spans of an action need the same.
      scope.organization_ref: ${env:ORGANIZATION}
      scope.retention_class: default

exporters:
  audit_ledger:
    directory: data/ledger
    signer:
      key_file: data/keys/signing.pem
    anchors:
      directory: data/anchors

service:
  pipelines:
    traces/audit:
      receivers: [otlp/audit]
      processors: [audit_event]
      exporters: [audit_ledger]
    logs/audit:
      receivers: [otlp/audit, file_log/opa]
      processors: [audit_event]
      exporters: [audit_ledger]
