//go:build linux

package main

import (
	"bytes"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/cputime"
)

var auditDir = flag.String("dir", "", "the `folder` with keys, ledger and anchors that BenchmarkAuditing reads")

// duckFind is the cheapest query that we know to give the rows of find's CSV. DuckDB reads
// the files once, converts only the members named here, and checks nothing.
const duckFind = `CREATE MACRO words(list) AS nullif(array_to_string(list, ' '), '');
COPY (
WITH records AS MATERIALIZED (
  SELECT unnest(audit_event), integrity.chain_id FROM read_ndjson('ledger/*/[0-9]*.jsonl*', columns = {
    integrity: 'STRUCT(chain_id TEXT)',
    audit_event: 'STRUCT(event_id TEXT, event_type TEXT, occurred_at TEXT, recorded_at TEXT, sequence BIGINT, missing TEXT[], defaulted TEXT[],
      scope STRUCT(organization_ref TEXT), actors STRUCT(requester STRUCT(id TEXT), agent STRUCT(id TEXT)), findings STRUCT(code TEXT)[],
      requested_action STRUCT(action TEXT, resource STRUCT(type TEXT, id TEXT), amount STRUCT(value TEXT, currency TEXT)),
      policy STRUCT(policy_id TEXT, policy_version TEXT, decision TEXT, decision_id TEXT, attestation TEXT),
      approval STRUCT(decision TEXT, attestation TEXT, reviewer STRUCT(id TEXT)), execution STRUCT(status TEXT, business_outcome TEXT),
      tool_calls STRUCT(tool TEXT, call_id TEXT, downstream_effects STRUCT(receipt_ref TEXT)[])[],
      correlation STRUCT(execution_id TEXT, parent_event_id TEXT, supersedes TEXT[]))'})),
replaced AS (SELECT unnest(list_append(correlation.supersedes, correlation.parent_event_id)) AS event_id FROM records),
repeated AS (
  SELECT chain_id, sequence FROM records SEMI JOIN (SELECT event_id FROM records GROUP BY event_id HAVING count(*) > 1) USING (event_id)
  QUALIFY row_number() OVER (PARTITION BY event_id ORDER BY chain_id, sequence) > 1)
SELECT occurred_at, recorded_at, event_type, scope.*, actors.requester.id, actors.agent.id, requested_action.action,
  unnest(requested_action.resource), unnest(requested_action.amount), policy.policy_id, policy.policy_version, policy.decision,
  approval.decision, approval.reviewer.id, words([c.tool FOR c IN tool_calls]), words([c.call_id FOR c IN tool_calls]),
  words(flatten([[e.receipt_ref FOR e IN c.downstream_effects] FOR c IN tool_calls])), execution.*, words([f.code FOR f IN findings]),
  words(missing), correlation.execution_id, policy.decision_id, event_id, words(list_prepend(correlation.parent_event_id, correlation.supersedes)),
  chain_id, sequence, policy.attestation, approval.attestation, words(defaulted), NULL
FROM records ANTI JOIN repeated USING (chain_id, sequence) %s ORDER BY chain_id, sequence
) TO '/dev/stdout' (FORMAT csv)`

// BenchmarkAuditing compares the CPU times of whole commands on a ledger that package querytest wrote.
func BenchmarkAuditing(b *testing.B) {
	if *auditDir == "" {
		b.Skip("-dir names no folder")
	}
	checked := []string{"ledger", "--keys", "keys/registry.json", "--anchors", "anchors"}
	b.Run("verify", func(b *testing.B) {
		var verdict struct {
			Records float64 `json:"records"`
		}
		var verifying, reporting, bare float64
		for b.Loop() {
			var out bytes.Buffer
			_, before := cputime.Ed25519()
			verifying += cpuOf(b, &out, "spanseal", append([]string{"verify", "--json"}, checked...)...)
			_, after := cputime.Ed25519()
			reporting += cpuOf(b, io.Discard, "spanseal", append([]string{"report", "-o", filepath.Join(b.TempDir(), "report.html")}, checked...)...)
			require.NoError(b, json.Unmarshal(out.Bytes(), &verdict))
			bare += (before + after).Seconds() / 2 * verdict.Records
		}
		b.ReportMetric(bare/verifying, "of-ed25519-rate")
		b.ReportMetric(reporting/verifying, "report/verify")
	})
	const latest = "ANTI JOIN replaced USING (event_id) WHERE "
	for _, c := range []struct{ name, filter, condition string }{
		{"records", "--all", ""},
		{"actions", "--all=false", latest + "event_type LIKE 'agent.action.%'"},
		{"tool", "--tool=erp.pay_invoice", latest + "list_contains([c.tool FOR c IN tool_calls], 'erp.pay_invoice')"},
		{"denied", "--type=denied", latest + "event_type = 'agent.action.denied'"},
		{"unknown", "--outcome=unknown", latest + "event_type = 'agent.action.completed' AND execution.status = 'unknown'"},
		{"violations", "--type=violation", latest + "event_type = 'agent.action.violation'"},
	} {
		b.Run("find/"+c.name, func(b *testing.B) {
			var ours, theirs float64
			for b.Loop() {
				var ourRows, theirRows rowDigest
				ours += cpuOf(b, &ourRows, "spanseal", "find", "ledger", "--format=csv", c.filter)
				theirs += cpuOf(b, &theirRows, "duckdb", "-c", fmt.Sprintf(duckFind, c.condition))
				require.Equal(b, theirRows, ourRows)
			}
			b.ReportMetric(ours/theirs, "find/duckdb")
		})
	}
}

// cpuOf runs a program in the ledger's folder, and returns its seconds of CPU.
func cpuOf(b *testing.B, stdout io.Writer, program string, args ...string) float64 {
	b.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = *auditDir, stdout, &stderr
	require.NoError(b, cmd.Run(), "%s: %s", program, &stderr)
	seconds := (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	b.Logf("%s %s: %.2f s of CPU (%.2f in the kernel), %d MiB", program, args[0], seconds, cmd.ProcessState.SystemTime().Seconds(),
		cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	return seconds
}

// rowDigest is the checksum of all lines but the first.
type rowDigest struct {
	pastHeader bool
	sum        uint32
}

func (d *rowDigest) Write(text []byte) (int, error) {
	rows := text
	if !d.pastHeader {
		_, rows, d.pastHeader = bytes.Cut(text, []byte("\n"))
	}
	d.sum = crc32.Update(d.sum, crc32.IEEETable, rows)
	return len(text), nil
}
