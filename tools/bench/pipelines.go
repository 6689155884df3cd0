package main

import (
	"fmt"

	"github.com/spanseal/spanseal/internal/testutil/harness"
)

// pipeline is what follows the receiver. No pipeline serves its own metrics.
type pipeline struct {
	name    string
	isStock bool
	// components defines the processors and exporters, and traces and logs list them.
	components, traces, logs string
}

// auditPipeline is the whole job: strip, sync, assemble, check, sign and sync again.
// Its late window is short, so that a run pays for expiry as a collector does after a day.
func auditPipeline(maxWait, unresolvedWindow string) pipeline {
	const uses = "processors: [audit_event], exporters: [audit_ledger]"
	return pipeline{name: "audit_event, audit_ledger", traces: uses, logs: uses, components: `
processors:
  audit_event:
    state: {directory: data/state}
    fingerprint_key_file: data/keys/fingerprint.key
    settle: 1s
    max_wait: ` + maxWait + `
    late_window: 5s
    unresolved_window: ` + unresolvedWindow + `
    defaults:
      scope.organization_ref: org_example
      scope.environment: test
      scope.retention_class: default
      privacy.classification: confidential
      privacy.access_policy_ref: audit_readers
exporters:
  audit_ledger: {directory: data/ledger, signer: {key_file: data/keys/signing.pem}, anchors: {directory: data/anchors}}`}
}

// otherLedger points an auditPipeline at the ledger in a folder, if there is one.
func otherLedger(dir string) string {
	if dir == "" {
		return ""
	}
	return fmt.Sprintf("exporters: {audit_ledger: {directory: %q, signer: {key_file: %q}, anchors: {directory: %q}}}",
		dir+"/ledger", dir+"/keys/signing.pem", dir+"/anchors")
}

const stockComponents = `
processors:
  groupbytrace: {wait_duration: 1s, num_workers: 2}
  redaction:
    allow_all_keys: true
    blocked_key_patterns: ['(?i)password|secret|token|cookie|authorization|api.?key', '\.(arguments|result)$']
    blocked_values: ['(?i)bearer [\w.-]+', 'AKIA[0-9A-Z]{16}', 'eyJ[\w-]+\.[\w-]+\.[\w-]+', '[\w.+-]+@[\w-]+\.[\w.]+']
exporters:
  file: {path: spans.jsonl}
  nop:`

var (
	// stockAudit is the nearest that stock components come. It signs nothing,
	// syncs nothing, and loses what it holds at a crash.
	stockAudit = pipeline{
		name: "groupbytrace, redaction, file", isStock: true, components: stockComponents,
		traces: "processors: [groupbytrace, redaction], exporters: [file]", logs: "processors: [redaction], exporters: [file]",
	}
	// stockReceive is what any pipeline pays.
	stockReceive = pipeline{name: "receive and discard", isStock: true, components: stockComponents, traces: "exporters: [nop]"}
	stockRedact  = pipeline{name: "redaction", isStock: true, components: stockComponents, traces: "processors: [redaction], exporters: [nop]"}

	// At this verbosity debug only counts.
	redactPipeline = pipeline{name: "audit_redact", traces: "processors: [audit_redact], exporters: [debug]", components: `
processors:
  audit_redact: {fingerprint_key_file: data/keys/fingerprint.key}
exporters:
  debug: {verbosity: basic}`}
)

func (p pipeline) config(site *harness.Site) string {
	config := fmt.Sprintf(`%s
receivers:
  otlp:
    protocols: {grpc: {endpoint: %q, max_recv_msg_size_mib: 20}, http: {endpoint: %q}}
service:
  telemetry: {metrics: {level: none}}
  pipelines:
    traces: {receivers: [otlp], %s}
`, p.components, site.AuditGRPC, site.AuditHTTP, p.traces)
	if p.logs != "" {
		config += "    logs: {receivers: [otlp], " + p.logs + "}\n"
	}
	return config
}
