# Records agents' actions into data/, and listens on localhost only.
#
#   spanseal init data/keys
#   otelcol-spanseal --config config/default.yaml

receivers:
  # For agents. All that is sent here is audited, and a sample of it is traced. It
  # has the standard ports, so an SDK that was never configured is recorded.
  otlp/audit:
    protocols:
      grpc:
        endpoint: localhost:4317
        # An SDK sends 512 spans at once, prompts and all, and drops a batch that is too large.
        max_recv_msg_size_mib: 128
        middlewares: [id: audit_rejections]
      http:
        endpoint: localhost:4318
        max_request_body_size: 134217728
        middlewares: [id: audit_rejections]
  # Ordinary traces, for a tracing backend. Nothing sent here is recorded.
  otlp/traces:
    protocols:
      grpc:
        endpoint: localhost:14317
      http:
        endpoint: localhost:14318

processors:
  # For ordinary traces only. audit_event bounds its own memory.
  memory_limiter:
    check_interval: 1s
    limit_mib: 1024
  audit_event:
    state:
      directory: data/state
    fingerprint_key_file: data/keys/fingerprint.key
    # For spans that do not state these. Records are signed with them, so give only what
    # is true of every agent that sends here. Records list the others as missing.
    defaults:
      scope.retention_class: default
      # scope.organization_ref: YOUR_ORGANIZATION
      # privacy.classification: YOUR_CLASSIFICATION
      # privacy.access_policy_ref: YOUR_ACCESS_POLICY
    # What to keep of each tool's calls: see docs/start/catalog.md. The first match counts,
    # so add your entries above this one, which keeps no value and requires no decision.
    tools:
      - name: "*"
  probabilistic_sampler:
    sampling_percentage: 10
  audit_redact:
    fingerprint_key_file: data/keys/fingerprint.key
  audit_redact/agents:
    fingerprint_key_file: data/keys/fingerprint.key
    # Keeps the tracing backend from delaying or failing agents' requests.
    best_effort: true

exporters:
  audit_ledger:
    directory: data/ledger
    signer:
      key_file: data/keys/signing.pem
    # In production, put the anchors where this host cannot rewrite them.
    anchors:
      directory: data/anchors
  # Stands for your tracing backend: replace it with otlp_grpc or otlp_http.
  debug:

extensions:
  # Counts and logs the requests that the receiver rejects for good.
  audit_rejections:
  # GET /status answers 500 once evidence could not be written for 5 s.
  health_check:
    component_health:
      include_permanent_errors: true
      include_recoverable_errors: true
      recovery_duration: 5s
    http:
      endpoint: localhost:13133

service:
  extensions: [audit_rejections, health_check]
  pipelines:
    # Put nothing that batches, queues or samples into these two.
    traces/audit:
      receivers: [otlp/audit]
      processors: [audit_event]
      exporters: [audit_ledger]
    logs/audit:
      receivers: [otlp/audit]
      processors: [audit_event]
      exporters: [audit_ledger]
    traces/agents:
      receivers: [otlp/audit]
      processors: [probabilistic_sampler, audit_redact/agents]
      exporters: [debug]
    traces:
      receivers: [otlp/traces]
      processors: [memory_limiter, probabilistic_sampler, audit_redact]
      exporters: [debug]
