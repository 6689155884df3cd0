# Prometheus alert rules for collectors that are scraped as the job "spanseal".
# docs/operate/operations.md says what to do about each.
groups:
  - name: spanseal-recording
    rules:
      - alert: SpansealDown
        expr: absent(up{job="spanseal"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No Spanseal collector is up, so no action is being recorded.

      # The receiver counts every refusal, also that of a processor before audit_event.
      - alert: SpansealRefusingEvidence
        expr: |
          sum by (instance) (rate(otelcol_receiver_refused_spans{job="spanseal", receiver="otlp/audit"}[2m])) > 0
          or sum by (instance) (rate(otelcol_receiver_refused_log_records{job="spanseal", receiver="otlp/audit"}[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses evidence, which is lost once its senders stop retrying."

      - alert: SpansealEvidenceRejected
        expr: sum by (instance, reason) (increase(otelcol_extension_audit_rejections_requests{job="spanseal"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} rejected a request as {{ $labels.reason }}, and its evidence is lost."

      - alert: SpansealLedgerFailing
        expr: sum by (instance, operation) (rate(otelcol_exporter_audit_ledger_failures{job="spanseal"}[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps failing at the ledger operation {{ $labels.operation }}."

      # Each replica reports the log that all share, and its own shards.
      - alert: SpansealBacklogOld
        expr: max(otelcol_processor_audit_event_backlog_age{job="spanseal"}) > 300
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Evidence has been due for the ledger for {{ $value | humanizeDuration }}."

      - alert: SpansealAnchorStale
        expr: max by (instance) (otelcol_exporter_audit_ledger_anchor_age{job="spanseal"}) > 300
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has written no anchor for {{ $value | humanizeDuration }}."

      - alert: SpansealServiceSilent
        expr: min by (service) (otelcol_processor_audit_event_service_silence{job="spanseal"}) > 3600
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.service }} has sent no evidence for {{ $value | humanizeDuration }}."

  # The second half of the first four catches what a collector records before its first scrape.
  - name: spanseal-evidence
    rules:
      - alert: SpansealViolation
        expr: |
          count(
            increase(otelcol_exporter_audit_ledger_records{job="spanseal", event_type="agent.action.violation"}[10m]) > 0
            or (otelcol_exporter_audit_ledger_records{job="spanseal", event_type="agent.action.violation"} > 0
              unless otelcol_exporter_audit_ledger_records{job="spanseal"} offset 10m)
          )
        labels: {severity: critical}
        annotations:
          summary: An agent's tool ran against its policy or approval.

      - alert: SpansealUnprovenAuthority
        expr: |
          count by (code) (
            increase(otelcol_exporter_audit_ledger_findings{job="spanseal", code=~"approval_not_seen|policy_not_seen|rule_not_evaluated|untrusted_claim"}[10m]) > 0
            or (otelcol_exporter_audit_ledger_findings{job="spanseal", code=~"approval_not_seen|policy_not_seen|rule_not_evaluated|untrusted_claim"} > 0
              unless otelcol_exporter_audit_ledger_findings{job="spanseal"} offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "An action was recorded with the finding {{ $labels.code }}."

      - alert: SpansealNeedsAttention
        expr: |
          count by (code) (
            increase(otelcol_exporter_audit_ledger_findings{job="spanseal", code=~"violation_withdrawn|state_mismatch|self_approval|retried_while_unknown|ambiguous_id|unknown_attribute|conflicting_evidence|calls_missing|evidence_lost|outcome_without_effect|limit_exceeded|schema_invalid"}[10m]) > 0
            or (otelcol_exporter_audit_ledger_findings{job="spanseal", code=~"violation_withdrawn|state_mismatch|self_approval|retried_while_unknown|ambiguous_id|unknown_attribute|conflicting_evidence|calls_missing|evidence_lost|outcome_without_effect|limit_exceeded|schema_invalid"} > 0
              unless otelcol_exporter_audit_ledger_findings{job="spanseal"} offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "An action was recorded with the finding {{ $labels.code }}."

      - alert: SpansealResultUnknown
        expr: |
          count(
            increase(otelcol_exporter_audit_ledger_unknown_results{job="spanseal"}[10m]) > 0
            or (otelcol_exporter_audit_ledger_unknown_results{job="spanseal"} > 0
              unless otelcol_exporter_audit_ledger_unknown_results{job="spanseal"} offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: An agent's tool ran, and nobody knows whether it took effect.

      - alert: SpansealEvidenceIncomplete
        expr: |
          sum(rate(otelcol_exporter_audit_ledger_records{job="spanseal", event_type="agent.action.incomplete"}[30m]))
          / sum(rate(otelcol_exporter_audit_ledger_records{job="spanseal", event_type=~"agent\\.action\\..*"}[30m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of action records cannot tell authority or result."
