package dialect_test

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/testutil/capturetest"
)

// releasedFacts returns, by scenario, the facts that the release of schema 1.0.0
// stored for the captures. They hold the captures' ids, so a renewed capture no longer has any.
func releasedFacts(t *testing.T) (stored map[string][]byte) {
	file, err := os.Open("testdata/facts-1.0.0.json.gz")
	require.NoError(t, err)
	defer file.Close()
	content, err := gzip.NewReader(file)
	require.NoError(t, err)
	require.NoError(t, json.NewDecoder(content).Decode(&stored))
	return stored
}

// newlyRead matches the scenarios with a decision, an answer, a question or a call that the release overlooked. A resend adds it.
var newlyRead = regexp.MustCompile(`mcp-traceloop/approval_(denied|unanswered|granted_content_off)|(agent-framework|pydantic-ai)/.*approval_granted|` +
	`python-openai-agents-.*/(reattached_)?approval_denied$|python-langgraph-openinference/repeated_id|python-governance-toolkit/`)

func TestAResendAfterTheUpgradeChangesNoAction(t *testing.T) {
	settings, stored := assemble.Settings{Skew: assemble.DefaultSkew}, releasedFacts(t)
	checksums := func(facts []*fact.Fact) map[fact.Key]uint64 {
		sums := map[fact.Key]uint64{}
		for _, a := range settings.Group(slices.DeleteFunc(slices.Clone(facts), (*fact.Fact).IsContext)) {
			sums[a.Key] = a.Checksum()
		}
		return sums
	}
	tested := 0
	for _, s := range capturetest.All(t) {
		var facts []*fact.Fact
		add := func(encoded []byte, arrived int64) {
			decoded, err := fact.Decode(encoded)
			require.NoError(t, err)
			for i := range decoded {
				decoded[i].Arrived, facts = arrived, append(facts, &decoded[i])
			}
		}
		add(stored[s.Name], 1)
		before := checksums(facts)
		if len(before) == 0 {
			continue
		}
		reader, resent := ingest.NewReader(ingest.Settings{Key: key}), false
		resend := func(f *fact.Fact) {
			resent = resent || f.TraceID != [16]byte{} && slices.ContainsFunc(facts, func(old *fact.Fact) bool { return old.Arrived == 1 && old.TraceID == f.TraceID })
			add(f.Append(nil), 2)
		}
		for _, request := range s.Requests(t) {
			traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(request)
			require.NoError(t, err)
			logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(request)
			require.NoError(t, err)
			reader.Traces(traces, ingest.Origin{}, resend)
			reader.Logs(logs, ingest.Origin{}, resend)
		}
		if resent && !newlyRead.MatchString(s.Name) {
			tested++
			assert.True(t, assert.ObjectsAreEqual(before, checksums(facts)), s.Name)
		}
	}
	assert.Greater(t, tested, 30)
}
