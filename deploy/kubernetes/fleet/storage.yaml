# Merged over ../base/collector.yaml. An empty directory turns that one off.

processors:
  audit_event:
    state:
      directory: ""
      postgres:
        dsn: ${env:SPANSEAL_POSTGRES_DSN}

exporters:
  audit_ledger:
    directory: ""
    # Both buckets are made with Object Lock. Let another team own the second.
    s3: {bucket: example-audit-ledger, prefix: ledger, region: eu-central-1}
    anchors:
      directory: ""
      s3: {bucket: example-audit-anchors, prefix: anchors, region: eu-central-1}
