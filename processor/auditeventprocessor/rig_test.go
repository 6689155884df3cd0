package auditeventprocessor

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

type attrs = spantest.Attrs

var action = spantest.Action{Execution: "exe", Decision: "a"}

func testConfig(t *testing.T) *Config {
	cfg, dir := createDefaultConfig().(*Config), t.TempDir()
	cfg.State.Directory, cfg.FingerprintKeyFile = filepath.Join(dir, "state"), filepath.Join(dir, "fingerprint.key")
	require.NoError(t, os.WriteFile(cfg.FingerprintKeyFile, []byte(strings.Repeat("ab", 32)), 0o600))
	cfg.Settle, cfg.MaxWait, cfg.Defaults = 10*time.Millisecond, 100*time.Millisecond, spantest.Defaults()
	// The sample spans have a fixed date, and must not count as late.
	cfg.LateWindow, cfg.UnresolvedWindow = maxWindow, maxWindow
	return cfg
}

// sink stands where the ledger would, and is the host too.
type sink struct {
	mu     sync.Mutex
	fail   error
	events []record.Event
	names  []string
	status componentstatus.Status
}

func (*sink) Capabilities() consumer.Capabilities                 { return consumer.Capabilities{} }
func (*sink) GetExtensions() map[component.ID]component.Component { return nil }

func (s *sink) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *sink) Report(event *componentstatus.Event) { s.locked(func() { s.status = event.Status() }) }

func (s *sink) ConsumeLogs(ctx context.Context, _ plog.Logs) error {
	delivery.FromContext(ctx).Answer(s)
	return nil
}

func (s *sink) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
		s.locked(func() { s.names = append(s.names, span.Name()) })
	}
	delivery.FromContext(ctx).Answer(s)
	return nil
}

func (s *sink) Store(_ context.Context, batch *delivery.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fail != nil {
		return s.fail
	}
	for _, e := range batch.Events {
		if !slices.ContainsFunc(s.events, func(old record.Event) bool { return old.EventID == e.EventID }) {
			s.events = append(s.events, e)
		}
	}
	return nil
}

// Recall claims every event, as each start of a test gets a new sink.
func (*sink) Recall(_ context.Context, ids []string) (map[string]string, error) {
	found := map[string]string{}
	for _, id := range ids {
		found[id] = id
	}
	return found, nil
}

func (*sink) Erasures(context.Context) (map[string]time.Time, error) {
	return map[string]time.Time{}, nil
}

func (s *sink) await(t *testing.T, holds func() bool) {
	require.Eventually(t, func() (ok bool) {
		s.locked(func() { ok = holds() })
		return ok
	}, 30*time.Second, 5*time.Millisecond)
}

// latest waits for an event that satisfies holds, and returns it.
func (s *sink) latest(t *testing.T, holds func(*record.Event) bool) (found record.Event) {
	s.await(t, func() bool {
		for _, e := range s.events {
			if holds(&e) {
				found = e
			}
		}
		return found.EventID != ""
	})
	return found
}

func steps(n int) func(*record.Event) bool {
	return func(e *record.Event) bool { return e.EventType.IsAction() && len(e.Lineage.Steps) == n }
}

func start(t *testing.T, cfg *Config, set processor.Settings) (processor.Traces, *sink) {
	next := new(sink)
	p, err := NewFactory().CreateTraces(t.Context(), set, cfg, next)
	require.NoError(t, err)
	require.NoError(t, p.Start(t.Context(), next))
	t.Cleanup(func() { assert.NoError(t, p.Shutdown(context.Background())) })
	return p, next
}

func nopSettings() processor.Settings { return processortest.NewNopSettings(typ) }

type authData map[string]string

func (a authData) GetAttribute(name string) any { return a[name] }
func (authData) GetAttributeNames() []string    { return nil }

// sendAs sends spans with the credentials of a basic-auth user.
func sendAs(t *testing.T, p processor.Traces, user string, spans ...spantest.Span) {
	ctx := client.NewContext(t.Context(), client.Info{Auth: authData{"username": user, "tenant": "org_" + user}})
	require.NoError(t, p.ConsumeTraces(ctx, spantest.Traces(spans...)))
}
