//go:build integration

package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/capturetest"
	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/record"
)

func TestFrameworksLive(t *testing.T) {
	testserver.Program(t, "uv")
	for _, setUp := range []string{"python-pydantic-ai", "python-langgraph-openinference", "python-openai-agents-openinference"} {
		t.Run(setUp, func(t *testing.T) {
			site, out := newSite(t), t.TempDir()
			collector := start(t, site, impatient)
			run(t, command(t, root, "test/agents/capture.py", setUp, "--endpoint", "http://"+site.AuditHTTP, "--out", out))

			scenarios, sent := capturetest.In(t, out), map[string][]byte{}
			require.NotEmpty(t, scenarios)
			for _, s := range scenarios {
				sent[s.Name] = bytes.Join(s.Requests(t), nil)
			}
			ctx := t.Context()
			judge := func(t require.TestingT) {
				events, err := site.Events(ctx)
				require.NoError(t, err)
				latest, judged, shown := harness.Latest(events), 0, 0
				for _, s := range scenarios {
					var own []record.Event
					for _, e := range latest {
						// The trace's id stands in for the execution's.
						if bytes.Contains(sent[s.Name], []byte(`"traceId":"`+e.Correlation.ExecutionID+`"`)) {
							own = append(own, *e)
						}
					}
					successes, unknown := s.Judge(t, own)
					judged, shown = judged+len(own), shown+successes-unknown
				}
				assert.Equal(t, len(latest), judged, "each action is of one scenario")
				assert.Greater(t, shown, 10, "calling everything unknown would be honest too")
			}
			require.EventuallyWithT(t, func(t *assert.CollectT) { judge(t) }, patience, 5*tick)
			stopAndVerify(t, site, collector)
			judge(t)

			require.NoError(t, fs.WalkDir(os.DirFS(site.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					assert.False(t, strings.Contains(strings.ToLower(read(t, site.Dir, path)), "canary"), path) //nolint:testifylint // NotContains would print the file
				}
				return err
			}))
		})
	}
}
