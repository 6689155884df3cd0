state: {directory: data/state}
fingerprint_key_file: data/keys/fingerprint.key
settle: 5s
defaults:
  scope.organization_ref: org_example
  scope: {legal_hold: true}
  components.agent.version: 3
senders:
  policy: [policy-engine]
  approval: []
