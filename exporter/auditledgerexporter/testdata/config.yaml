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
