# promtool test rules deploy/monitoring/alerts_test.yaml
# Each case has a time at which its alert is quiet, and one at which it fires.
rule_files: [alerts.yaml]
tests:
  - name: one replica down is no outage, but all are
    interval: 1m
    input_series:
      - {series: 'up{job="spanseal", instance="a"}', values: 0x20}
      - {series: 'up{job="spanseal", instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {alertname: SpansealDown, eval_time: 9m}
      - alertname: SpansealDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No Spanseal collector is up, so no action is being recorded."}

  - name: refusals must last, and be on the audit receiver
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_refused_spans{job="spanseal", instance="a", receiver="otlp/audit"}', values: 0 5x8 5+5x10}
      - {series: 'otelcol_receiver_refused_log_records{job="spanseal", instance="b", receiver="otlp/audit"}', values: 0x9 0+5x10}
      - {series: 'otelcol_receiver_refused_spans{job="spanseal", instance="c", receiver="otlp/traces"}', values: 0+5x20}
    alert_rule_test:
      - {alertname: SpansealRefusingEvidence, eval_time: 4m}
      - alertname: SpansealRefusingEvidence
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a refuses evidence, which is lost once its senders stop retrying."}
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: "b refuses evidence, which is lost once its senders stop retrying."}

  - name: one rejected request is a loss
    interval: 1m
    input_series:
      - {series: 'otelcol_extension_audit_rejections_requests{job="spanseal", instance="a", reason="too_large"}', values: 0x9 1x10}
    alert_rule_test:
      - {alertname: SpansealEvidenceRejected, eval_time: 9m}
      - alertname: SpansealEvidenceRejected
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, reason: too_large}
            exp_annotations: {summary: "a rejected a request as too_large, and its evidence is lost."}

  - name: the ledger goes away after ten minutes
    interval: 1m
    input_series:
      - {series: 'otelcol_exporter_audit_ledger_failures{job="spanseal", instance="a", operation="append"}', values: 0 1x8 1+30x10}
      - {series: 'otelcol_processor_audit_event_backlog_age{job="spanseal", instance="a"}', values: 0x9 0+60x10}
      - {series: 'otelcol_exporter_audit_ledger_anchor_age{job="spanseal", instance="a"}', values: 49x9 0+60x10}
    alert_rule_test:
      - {alertname: SpansealLedgerFailing, eval_time: 4m}
      - {alertname: SpansealBacklogOld, eval_time: 15m}
      - {alertname: SpansealAnchorStale, eval_time: 15m}
      - alertname: SpansealLedgerFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, operation: append}
            exp_annotations: {summary: a keeps failing at the ledger operation append.}
      - alertname: SpansealBacklogOld
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Evidence has been due for the ledger for 10m 0s.}
      - alertname: SpansealAnchorStale
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a has written no anchor for 6m 0s.}

  - name: a service is silent only if no replica hears it
    interval: 1m
    input_series:
      - {series: 'otelcol_processor_audit_event_service_silence{job="spanseal", instance="a", service="desk"}', values: 7200+60x90}
      - {series: 'otelcol_processor_audit_event_service_silence{job="spanseal", instance="b", service="desk"}', values: 0+60x90}
    alert_rule_test:
      - {alertname: SpansealServiceSilent, eval_time: 59m}
      - alertname: SpansealServiceSilent
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info, service: desk}
            exp_annotations: {summary: desk has sent no evidence for 1h 1m 0s.}

  - name: one violation is enough, also before a new collector's first scrape
    interval: 1m
    input_series:
      - {series: 'otelcol_exporter_audit_ledger_records{job="spanseal", instance="a", event_type="agent.action.violation"}', values: 0x14 1x45}
      - {series: 'otelcol_exporter_audit_ledger_records{job="spanseal", instance="b", event_type="agent.action.violation"}', values: _x40 1x20}
    alert_rule_test:
      - {alertname: SpansealViolation, eval_time: 14m}
      - alertname: SpansealViolation
        eval_time: 16m
        exp_alerts: &violation
          - exp_labels: {severity: critical}
            exp_annotations: {summary: An agent's tool ran against its policy or approval.}
      - {alertname: SpansealViolation, eval_time: 30m}
      - {alertname: SpansealViolation, eval_time: 41m, exp_alerts: *violation}
      - {alertname: SpansealViolation, eval_time: 55m}

  - name: only findings about authority alert
    interval: 1m
    input_series:
      - {series: 'otelcol_exporter_audit_ledger_findings{job="spanseal", instance="a", code="untrusted_claim"}', values: 0x14 1x10}
      - {series: 'otelcol_exporter_audit_ledger_findings{job="spanseal", instance="a", code="late_evidence"}', values: 0+1x25}
      - {series: 'otelcol_exporter_audit_ledger_findings{job="spanseal", instance="b", code="approval_not_seen"}', values: _x15 1x10}
    alert_rule_test:
      - {alertname: SpansealUnprovenAuthority, eval_time: 14m}
      - alertname: SpansealUnprovenAuthority
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, code: untrusted_claim}
            exp_annotations: {summary: An action was recorded with the finding untrusted_claim.}
          - exp_labels: {severity: warning, code: approval_not_seen}
            exp_annotations: {summary: An action was recorded with the finding approval_not_seen.}

  - name: a finding that leaves its action completed still alerts
    interval: 1m
    input_series:
      - {series: 'otelcol_exporter_audit_ledger_findings{job="spanseal", instance="a", code="violation_withdrawn"}', values: 0x14 1x20}
      - {series: 'otelcol_exporter_audit_ledger_findings{job="spanseal", instance="a", code="late_evidence"}', values: 0+1x35}
      - {series: 'otelcol_exporter_audit_ledger_findings{job="spanseal", instance="b", code="state_mismatch"}', values: _x15 1x20}
    alert_rule_test:
      - {alertname: SpansealNeedsAttention, eval_time: 14m}
      - alertname: SpansealNeedsAttention
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, code: violation_withdrawn}
            exp_annotations: {summary: An action was recorded with the finding violation_withdrawn.}
          - exp_labels: {severity: warning, code: state_mismatch}
            exp_annotations: {summary: An action was recorded with the finding state_mismatch.}
      - {alertname: SpansealNeedsAttention, eval_time: 30m}

  - name: one unknown result is enough, also before a new collector's first scrape
    interval: 1m
    input_series:
      - {series: 'otelcol_exporter_audit_ledger_unknown_results{job="spanseal", instance="a"}', values: 0x14 1x45}
      - {series: 'otelcol_exporter_audit_ledger_unknown_results{job="spanseal", instance="b"}', values: _x40 1x20}
    alert_rule_test:
      - {alertname: SpansealResultUnknown, eval_time: 14m}
      - alertname: SpansealResultUnknown
        eval_time: 16m
        exp_alerts: &unknown
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "An agent's tool ran, and nobody knows whether it took effect."}
      - {alertname: SpansealResultUnknown, eval_time: 30m}
      - {alertname: SpansealResultUnknown, eval_time: 41m, exp_alerts: *unknown}

  - name: the incomplete share rises from 1% to 25% of actions
    interval: 1m
    input_series:
      - {series: 'otelcol_exporter_audit_ledger_records{job="spanseal", event_type="agent.action.incomplete"}', values: 0+1x59 60+33x60}
      - {series: 'otelcol_exporter_audit_ledger_records{job="spanseal", event_type="agent.action.completed"}', values: 0+99x120}
      - {series: 'otelcol_exporter_audit_ledger_records{job="spanseal", event_type="agent.approval.decided"}', values: 0+50x120}
    alert_rule_test:
      - {alertname: SpansealEvidenceIncomplete, eval_time: 59m}
      - alertname: SpansealEvidenceIncomplete
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 25% of action records cannot tell authority or result.}
