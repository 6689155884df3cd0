type: audit_ledger
display_name: Audit Ledger Exporter
description: Chains, signs and syncs the events of the audit_event processor.

status:
  class: exporter
  stability:
    alpha: [traces, logs]

sending_queue:
  support: omitted
  rationale: Events wait in the state of audit_event until the ledger has synced them. A queue here would confirm them too early.

attributes:
  code:
    description: The finding's code.
    type: string
  event_type:
    description: The record's event type.
    type: string
  exporter:
    description: The id of the exporter.
    type: string
  operation:
    description: What failed.
    type: string
    enum: [append, checkpoint, prune, timestamp, adopt]

telemetry:
  metrics:
    exporter_audit_ledger_anchor_age:
      enabled: true
      stability: alpha
      description: Time since every chain was last anchored.
      unit: s
      attributes: [exporter]
      gauge: {value_type: int, async: true}
    exporter_audit_ledger_delay:
      enabled: true
      stability: alpha
      description: Time from the start of an action to the signing of its record.
      unit: s
      attributes: [exporter]
      histogram:
        value_type: double
        bucket_boundaries: [1, 5, 10, 15, 30, 60, 120, 180, 300, 900, 3600, 86400]
    exporter_audit_ledger_failures:
      enabled: true
      stability: alpha
      description: Operations that failed and will be tried again.
      unit: "{failure}"
      attributes: [exporter, operation]
      sum: {value_type: int, monotonic: true}
    exporter_audit_ledger_findings:
      enabled: true
      stability: alpha
      description: Findings in the records that were signed and synced.
      unit: "{finding}"
      attributes: [code, exporter]
      sum: {value_type: int, monotonic: true}
    exporter_audit_ledger_records:
      enabled: true
      stability: alpha
      description: Records that were signed and synced.
      unit: "{record}"
      attributes: [event_type, exporter]
      sum: {value_type: int, monotonic: true}
    exporter_audit_ledger_unknown_results:
      enabled: true
      stability: alpha
      description: Records of an action whose result is unknown.
      unit: "{record}"
      attributes: [exporter]
      sum: {value_type: int, monotonic: true}
    exporter_send_failed_log_records:
      enabled: true
      stability: alpha
      description: Log records that could not be sent. For audit_ledger these are events, counted at each try, and anything that is not from audit_event.
      unit: "{record}"
      attributes: [exporter]
      sum: {value_type: int, monotonic: true}
    exporter_send_failed_spans:
      enabled: true
      stability: alpha
      description: Spans that could not be sent. For audit_ledger these are events, counted at each try, and anything that is not from audit_event.
      unit: "{span}"
      attributes: [exporter]
      sum: {value_type: int, monotonic: true}
    exporter_sent_log_records:
      enabled: true
      stability: alpha
      description: Log records that were sent. For audit_ledger these are the events that it confirmed.
      unit: "{record}"
      attributes: [exporter]
      sum: {value_type: int, monotonic: true}
    exporter_sent_spans:
      enabled: true
      stability: alpha
      description: Spans that were sent. For audit_ledger these are the events that it confirmed.
      unit: "{span}"
      attributes: [exporter]
      sum: {value_type: int, monotonic: true}

tests:
  config:
    directory: ledger
    signer: {key_file: keys/signing.pem}
  host: inNewDirectory(t)
  # It takes nothing but the events of audit_event.
  expect_consumer_error: true
