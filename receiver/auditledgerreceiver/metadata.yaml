type: audit_ledger
display_name: Audit Ledger Receiver
description: Follows a ledger, and emits each record that passes its checks as a log record.

status:
  class: receiver
  stability:
    alpha: [logs]

attributes:
  code:
    description: The code of the failure.
    type: string
  receiver:
    description: The id of the receiver.
    type: string

telemetry:
  metrics:
    receiver_audit_ledger_failures:
      enabled: true
      stability: alpha
      description: Errors that were sent for a failed check or a refused record.
      unit: "{failure}"
      attributes: [code, receiver]
      sum: {value_type: int, monotonic: true}
    receiver_audit_ledger_lag:
      enabled: true
      stability: alpha
      description: Time since all that the ledger held was last delivered. It grows in a backfill, and while the ledger or the exporter fails.
      unit: s
      attributes: [receiver]
      gauge:
        value_type: double
        async: true

tests:
  config:
    directory: ../../testdata/golden/ledger
    keys: ../../testdata/golden/registry.json
