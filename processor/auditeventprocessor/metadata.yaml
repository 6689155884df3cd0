type: audit_event
display_name: Audit Event Processor
description: Joins tagged spans and log records into audit events, without their secrets.

status:
  class: processor
  stability:
    alpha: [traces, logs]

attributes:
  processor:
    description: The id of the processor.
    type: string
  reason:
    description: Why the request was refused.
    type: string
    enum: [backlog, busy, state]
  service:
    description: The service.name of the producer. After 256 names, the rest are "other".
    type: string

telemetry:
  metrics:
    processor_audit_event_backlog:
      enabled: true
      stability: alpha
      description: Evidence that is due but not in the ledger yet.
      unit: "{item}"
      attributes: [processor]
      gauge:
        value_type: int
        async: true
    processor_audit_event_backlog_age:
      enabled: true
      stability: alpha
      description: How long the oldest of the backlog has been due.
      unit: "s"
      attributes: [processor]
      gauge:
        value_type: int
        async: true
    processor_audit_event_ignored:
      enabled: true
      stability: alpha
      description: Spans and log records that held no evidence.
      unit: "{item}"
      attributes: [processor]
      sum:
        value_type: int
        monotonic: true
    processor_audit_event_kept:
      enabled: true
      stability: alpha
      description: Spans, span events and log records that were kept and acknowledged.
      unit: "{item}"
      attributes: [processor]
      sum:
        value_type: int
        monotonic: true
    processor_audit_event_refused:
      enabled: true
      stability: alpha
      description: Requests that were refused with a retryable error.
      unit: "{request}"
      attributes: [processor, reason]
      sum:
        value_type: int
        monotonic: true
    processor_audit_event_service_silence:
      enabled: true
      stability: alpha
      description: Time since evidence last came from each service.
      unit: "s"
      attributes: [processor, service]
      gauge:
        value_type: int
        async: true
    processor_audit_event_unforwarded:
      enabled: true
      stability: alpha
      description: Events in the ledger whose span another component of a pipeline did not take.
      unit: "{event}"
      attributes: [processor]
      sum:
        value_type: int
        monotonic: true
    processor_audit_event_waiting:
      enabled: true
      stability: alpha
      description: About how many actions of this collector wait to settle or for missing spans.
      unit: "{action}"
      attributes: [processor]
      gauge:
        value_type: int
        async: true

tests:
  config:
    state: {directory: state}
    fingerprint_key_file: fingerprint.key
  host: inNewDirectory(t)
  # What the processor receives is never passed on.
  skip_context_propagation: true
