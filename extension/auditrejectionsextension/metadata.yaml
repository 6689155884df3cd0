type: audit_rejections
display_name: Audit Rejections Extension
description: Counts and logs the requests that a receiver rejects for good.

status:
  class: extension
  stability:
    alpha: [extension]

attributes:
  reason:
    description: Why the request was rejected.
    type: string
    enum: [too_large, invalid]

telemetry:
  metrics:
    extension_audit_rejections_requests:
      enabled: true
      stability: alpha
      description: Requests that a receiver rejected for good.
      unit: "{request}"
      attributes: [reason]
      sum: {value_type: int, monotonic: true}
