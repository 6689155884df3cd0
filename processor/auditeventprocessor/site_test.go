package auditeventprocessor

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/processor"

	"github.com/spanseal/spanseal/exporter/auditledgerexporter"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// site is the processor with a real ledger behind it.
type site struct {
	*ledgertest.Site
	t         *testing.T
	config    *Config
	processor processor.Traces
	stop      func()
}

func newSite(t *testing.T) *site {
	s := &site{Site: ledgertest.New(t, t.TempDir()), t: t, config: testConfig(t), stop: func() {}}
	s.Settings.Now = time.Now
	t.Cleanup(func() { s.stop() })
	return s
}

// tryStart stops what runs, and starts a new exporter and processor.
func (s *site) tryStart() error {
	s.stop()
	ctx, host, factory := context.Background(), componenttest.NewNopHost(), auditledgerexporter.NewFactory()
	ledger, err := factory.CreateTraces(ctx, exportertest.NewNopSettings(factory.Type()), &auditledgerexporter.Config{
		Directory: s.Ledger, Anchors: auditledgerexporter.AnchorsConfig{Directory: s.Anchors},
		Signer: auditledgerexporter.SignerConfig{KeyFile: filepath.Join(s.Keys, keys.SigningFile)},
	})
	require.NoError(s.t, err)
	require.NoError(s.t, ledger.Start(ctx, host))
	s.processor, err = NewFactory().CreateTraces(ctx, nopSettings(), s.config, ledger)
	require.NoError(s.t, err)
	s.stop = func() {
		s.stop = func() {}
		assert.NoError(s.t, errors.Join(s.processor.Shutdown(ctx), ledger.Shutdown(ctx)))
	}
	return s.processor.Start(ctx, host)
}

func (s *site) start()                      { require.NoError(s.t, s.tryStart()) }
func (s *site) send(spans ...spantest.Span) { sendAs(s.t, s.processor, "", spans...) }

// await waits until the ledger has one latest record for each decision, with so
// many steps, and no other. It returns all events.
func (s *site) await(want map[string]int) (events []*record.Event) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		events = nil
		require.NoError(t, harness.EachEvent(s.t.Context(), s.Ledger, func(e *record.Event) { events = append(events, e) }))
		got := map[string]int{}
		for _, e := range harness.Latest(events) {
			if !e.EventType.IsAction() {
				continue
			}
			require.NotContains(t, got, e.Policy.DecisionID, "two lines of records")
			got[e.Policy.DecisionID] = len(e.Lineage.Steps)
		}
		require.Equal(t, want, got)
	}, 30*time.Second, 20*time.Millisecond)
	return events
}

func (s *site) stopAndVerify() {
	s.stop()
	report, err := verify.Ledger(s.t.Context(), s.Ledger, verify.Settings{Registry: s.Registry, Anchors: s.Anchors})
	require.NoError(s.t, err)
	require.Equal(s.t, verify.StatusValid, report.Status, report)
}

func (s *site) erase(actor string) {
	keeper, err := retention.Open(s.t.Context(), s.Settings, query.Finder)
	require.NoError(s.t, err)
	plan, err := keeper.PlanErase(s.t.Context(), ledger.Filter{Actors: []string{actor}}, "request 1")
	require.NoError(s.t, err)
	_, err = keeper.Apply(s.t.Context(), plan)
	require.NoError(s.t, err)
}

// backUp copies folders, and returns what puts the copies in their place.
func backUp(t *testing.T, folders ...string) (restore func()) {
	copies := t.TempDir()
	for i, folder := range folders {
		require.NoError(t, os.CopyFS(filepath.Join(copies, strconv.Itoa(i)), os.DirFS(folder)))
	}
	return func() {
		for i, folder := range folders {
			require.NoError(t, os.RemoveAll(folder))
			require.NoError(t, os.CopyFS(folder, os.DirFS(filepath.Join(copies, strconv.Itoa(i)))))
		}
	}
}

// filesWith returns the files under a folder that hold a text.
func filesWith(t *testing.T, folder, text string) (paths []string) {
	require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path) // a running store removes files
			if bytes.Contains(content, []byte(text)) {
				paths = append(paths, path)
			}
		}
		return err
	}))
	return paths
}

func named(decision string) spantest.Action {
	return spantest.Action{Execution: "exe_" + decision, Decision: decision}
}

func approved(a spantest.Action) []spantest.Span {
	return []spantest.Span{a.Request(), a.Policy("require_approval"), a.Approval("approved"), a.Tool()}
}

func countApprovals(events []*record.Event) (n int) {
	for _, e := range events {
		if e.EventType == record.EventTypeApprovalDecided {
			n++
		}
	}
	return n
}
