audit_redact:
  fingerprint_key_file: testdata/fingerprint.key
audit_redact/no_key:
