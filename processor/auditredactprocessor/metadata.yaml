type: audit_redact
display_name: Audit Redact Processor
description: Takes secrets, e-mail addresses, model content and error texts out of spans and logs.

status:
  class: processor
  stability:
    alpha: [traces, logs]

attributes:
  processor:
    description: The id of the processor.
    type: string
  reason:
    description: Why the value was replaced.
    type: string
    enum: [secret, address, content, error_text]

telemetry:
  metrics:
    processor_audit_redact_dropped:
      enabled: true
      stability: alpha
      description: Spans and log records that best_effort dropped, as the rest of the pipeline was too slow or refused them.
      unit: "{item}"
      attributes: [processor]
      sum:
        value_type: int
        monotonic: true
    processor_audit_redact_values:
      enabled: true
      stability: alpha
      description: Values that were replaced, in whole or in part.
      unit: "{value}"
      attributes: [processor, reason]
      sum:
        value_type: int
        monotonic: true

tests:
  config:
    fingerprint_key_file: testdata/fingerprint.key
