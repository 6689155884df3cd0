# Gives a producer's own attribute names the names that audit_event reads.
# Merge it into the default configuration:
#
#   otelcol-spanseal --config config/default.yaml --config examples/transform/collector.yaml

processors:
  transform/audit:
    # A statement that fails must not cost the other spans of its request. Its
    # error could quote an attribute, so it is not logged; the record lists the
    # field as missing.
    error_mode: silent
    trace_statements:
      - conditions:
          - span.attributes["acme.run"] != nil
        statements:
          - set(span.attributes["execution_id"], span.attributes["acme.run"])
          - set(span.attributes["decision_id"], span.attributes["acme.check"])
          - set(span.attributes["agent_audit.actors.requester.id"], span.attributes["acme.user"])
      - conditions:
          - span.name == "acme.guard"
        statements:
          - set(span.attributes["agent_audit.policy.policy_id"], span.attributes["acme.ruleset"])
          # Map each value that you know. Any other is then missing, and never allows.
          - set(span.attributes["agent_audit.policy.decision"], "allow") where span.attributes["acme.verdict"] == "pass"
          - set(span.attributes["agent_audit.policy.decision"], "block") where span.attributes["acme.verdict"] == "stop"
      - conditions:
          - span.name == "acme.step"
        statements:
          - set(span.attributes["call_id"], span.attributes["acme.step.id"])
          - set(span.attributes["agent_audit.tool_call.tool"], span.attributes["acme.step.tool"])
          # audit_event keeps only fingerprints of these two.
          - set(span.attributes["agent_audit.tool_call.arguments"], span.attributes["acme.step.input"])
          - set(span.attributes["agent_audit.tool_call.result"], span.attributes["acme.step.output"])

service:
  pipelines:
    # transform neither queues nor batches, so it is safe before audit_event.
    traces/audit:
      receivers: [otlp/audit]
      processors: [transform/audit, audit_event]
      exporters: [audit_ledger]
