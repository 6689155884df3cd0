audit_ledger:
  directory: data/ledger
  signer: {key_file: data/keys/signing.pem}
  anchors: {directory: data/ledger-anchors}
audit_ledger/empty:
audit_ledger/anchors_inside:
  directory: data/ledger
  signer: {key_file: data/keys/signing.pem}
  anchors: {directory: ./data/ledger/anchors/}
audit_ledger/queue:
  directory: data/ledger
  signer: {key_file: data/keys/signing.pem}
  sending_queue: {enabled: true}
audit_ledger/vault:
  directory: data/ledger
  signer:
    registry_file: data/keys/registry.json
    vault: {address: "https://vault.example:8200", key: transit/spanseal, token: hidden}
  timestamps: {url: "https://user:hidden@tsa.example/tsr", interval: 1m}
audit_ledger/two_signers:
  directory: data/ledger
  signer: {key_file: data/keys/signing.pem, vault: {key: transit/spanseal}}
audit_ledger/vault_without_registry:
  directory: data/ledger
  signer:
    vault: {address: "https://vault.example:8200", key: transit/spanseal, token_file: token}
audit_ledger/timestamps_without_url:
  directory: data/ledger
  signer: {key_file: data/keys/signing.pem}
  timestamps: {interval: 1m}
audit_ledger/class_path:
  retention: {classes: {../x: {duration: 1y, purpose: p}}}
audit_ledger/class_months:
  retention: {classes: {x: {duration: 6m, purpose: p}}}
audit_ledger/class_purpose:
  retention: {classes: {x: {duration: 1y}}}
audit_ledger/prune_unit:
  retention: {classes: {x: {duration: 1y, purpose: p}}, prune_interval: 24}
audit_ledger/s3:
  s3: {bucket: audit, prefix: ledger, region: eu-central-1}
  anchors: {s3: {bucket: audit, prefix: anchors, region: eu-central-1, profile: auditor, object_lock: governance}}
  signer: {key_file: signing.pem}
audit_ledger/s3_and_directory:
  directory: data/ledger
  s3: {bucket: audit}
audit_ledger/s3_as_directory:
  directory: s3://audit/ledger
audit_ledger/s3_anchors_inside:
  s3: {bucket: audit}
  anchors: {s3: {bucket: audit, prefix: anchors}}
audit_ledger/s3_anchors_respelled:
  s3: {bucket: audit, endpoint: "https://minio:9000"}
  anchors: {s3: {bucket: audit, endpoint: "https://minio:9000/"}}
audit_ledger/s3_url:
  s3: {bucket: "s3://audit"}
audit_ledger/s3_lock:
  s3: {bucket: audit, object_lock: forever}
