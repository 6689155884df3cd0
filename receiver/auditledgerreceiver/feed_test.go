package auditledgerreceiver

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/receiver/auditledgerreceiver/internal/metadata"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

const patience = time.Minute

var storageID = component.MustNewID("memory")

// memory is a host, its storage extension, and that one's client.
type memory struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client
	values sync.Map
}

func (m *memory) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{storageID: m}
}

func (m *memory) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return m, nil
}

func (m *memory) Get(_ context.Context, key string) ([]byte, error) {
	value, _ := m.values.Load(key)
	data, _ := value.([]byte)
	return data, nil
}

func (m *memory) Set(_ context.Context, key string, value []byte) error {
	m.values.Store(key, value)
	return nil
}

func (m *memory) Close(context.Context) error { return nil }

// bench is a ledger, and the far end of its feed.
type bench struct {
	*ledgertest.Site
	config *Config
	host   memory
	// refuse, if set, decides on each request.
	refuse func(plog.LogRecordSlice) error
	logs   chan plog.LogRecord
}

func newBench(t *testing.T, events ...record.Event) *bench {
	b := &bench{Site: ledgertest.New(t, t.TempDir()), config: createDefaultConfig().(*Config), logs: make(chan plog.LogRecord, 1000)}
	b.config.Directory, b.config.Keys, b.config.Storage = b.Ledger, filepath.Join(b.Keys, keys.RegistryFile), &storageID
	b.config.PollInterval = time.Millisecond
	b.Write(t, events...)
	return b
}

func (b *bench) start(t *testing.T) (stop func()) {
	next, err := consumer.NewLogs(func(_ context.Context, logs plog.Logs) error {
		records := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
		if b.refuse != nil {
			if err := b.refuse(records); err != nil {
				return err
			}
		}
		for _, log := range records.All() {
			b.logs <- log
		}
		return nil
	})
	require.NoError(t, err)
	r, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), b.config, next)
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), &b.host))
	stop = func() { require.NoError(t, r.Shutdown(context.WithoutCancel(t.Context()))) }
	t.Cleanup(stop)
	return stop
}

func (b *bench) next(t *testing.T) (log plog.LogRecord) {
	t.Helper()
	select {
	case log = <-b.logs:
	case <-time.After(patience):
		require.FailNow(t, "no log record came")
	}
	return log
}

func (b *bench) expect(t *testing.T, events ...record.Event) {
	t.Helper()
	for _, e := range events {
		require.Equal(t, e.EventID, b.next(t).Attributes().AsRaw()["spanseal.event_id"])
	}
}

// spoil changes a text in the ledger, and returns the lines as they were.
func (b *bench) spoil(t *testing.T, old, text string) []string {
	names, err := filepath.Glob(filepath.Join(b.Ledger, "default-*", "*.jsonl"))
	require.NoError(t, err)
	data, err := os.ReadFile(names[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(names[0], bytes.Replace(data, []byte(old), []byte(text), 1), 0o600))
	return strings.Split(string(data), "\n")
}

func TestRecordsGoOutByteForByteWithTheirSeverity(t *testing.T) {
	violation, changed := querytest.Violation(1), recordtest.Allowed(5)
	b := newBench(t, violation, querytest.TimedOut(2), querytest.Unapproved(3), querytest.Pending(4), changed)
	lines := b.spoil(t, changed.Policy.DecisionID, "dec_other")
	b.start(t)
	var logs []plog.LogRecord
	for i, want := range []string{"ERROR", "WARN", "WARN", "INFO"} {
		logs = append(logs, b.next(t))
		assert.Equal(t, lines[i], logs[i].Body().Str())
		assert.Equal(t, want, logs[i].SeverityText(), i)
	}
	assert.Equal(t, violation.Correlation.TraceID, logs[0].TraceID().String())
	assert.Contains(t, lines[0], `"recorded_at":"`+record.Time(logs[0].Timestamp().AsTime()))
	assert.Subset(t, logs[0].Attributes().AsRaw(), map[string]any{
		"spanseal.event_type": "agent.action.violation", "spanseal.event_id": violation.EventID, "spanseal.sequence": int64(0),
		"spanseal.action": violation.RequestedAction.Action, "spanseal.resource_id": violation.RequestedAction.Resource.ID,
		"spanseal.agent": violation.Actors.Agent.ID, "spanseal.reviewer": violation.Approval.Reviewer.ID,
		"spanseal.findings": []any{"approval_mismatch"}, "spanseal.tools": []any{violation.ToolCalls[0].Tool},
	})

	failure := b.next(t)
	assert.Equal(t, plog.SeverityNumberError, failure.SeverityNumber())
	assert.Subset(t, failure.Attributes().AsRaw(), map[string]any{
		"spanseal.event_type": "spanseal.failure", "spanseal.failure": "record_hash_mismatch", "spanseal.failed_event_id": changed.EventID,
	})
	assert.True(t, strings.HasPrefix(failure.Body().Str(), `{"failure":{"code":"record_hash_mismatch"`), failure.Body().Str())
	assert.NotContains(t, failure.Body().Str(), "dec_other")
}

func TestThePlaceMovesOnlyWhenRecordsAreAccepted(t *testing.T) {
	for name, refusal := range map[string]error{"outage": errors.New("away"), "wrong password": consumererror.NewPermanent(errors.New("401"))} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, ledgertest.Events(0, 3)...)
			stop := b.start(t)
			b.expect(t, ledgertest.Events(0, 3)...)
			stop()

			b.Write(t, ledgertest.Events(3, 3)...)
			var refused atomic.Int64
			b.refuse = func(plog.LogRecordSlice) error { refused.Add(1); return refusal }
			stop = b.start(t)
			require.Eventually(t, func() bool { return refused.Load() > 6 }, patience, time.Millisecond)
			stop()

			b.refuse = nil
			b.start(t)
			b.expect(t, ledgertest.Events(3, 3)...)
		})
	}
}

func TestWithoutStorageEachStartSendsAll(t *testing.T) {
	b := newBench(t, ledgertest.Events(0, 2)...)
	b.config.Storage = nil
	for range 2 {
		stop := b.start(t)
		b.expect(t, ledgertest.Events(0, 2)...)
		stop()
	}
}

func TestOneRefusedRecordHoldsUpNoOther(t *testing.T) {
	events := ledgertest.Events(0, 5)
	events[2].RequestedAction.Purpose = strings.Repeat("long ", 4000)
	b := newBench(t, events...)
	b.refuse = func(logs plog.LogRecordSlice) error {
		for _, log := range logs.All() {
			if len(log.Body().Str()) > 20_000 {
				return consumererror.NewPermanent(errors.New("line too long"))
			}
		}
		return nil
	}
	b.start(t)
	b.expect(t, events[:2]...)
	assert.Subset(t, b.next(t).Attributes().AsRaw(), map[string]any{"spanseal.failure": "record_refused", "spanseal.failed_event_id": events[2].EventID})
	b.expect(t, events[3:]...)
}

func TestARotatedKeyIsKnownAtOnce(t *testing.T) {
	b := newBench(t, ledgertest.Events(0, 1)...)
	b.start(t)
	b.expect(t, ledgertest.Events(0, 1)...)
	dir, err := keys.OpenDir(b.Keys)
	require.NoError(t, err)
	_, err = dir.Rotate(b.Now.Add(time.Hour))
	require.NoError(t, errors.Join(err, dir.Close()))
	b.Write(t, ledgertest.Events(1, 1)...)
	log := b.next(t)
	assert.Equal(t, "INFO", log.SeverityText())
	assert.NotContains(t, log.Body().Str(), b.Registry.Keys[0].ID)
}

func TestStartNamesWhatIsMissing(t *testing.T) {
	b := newBench(t)
	for want, change := range map[string]func(*Config){
		"keys: ":                           func(c *Config) { c.Keys += ".away" },
		"other is not a storage extension": func(c *Config) { c.Storage = new(component.MustNewID("other")) },
	} {
		config := *b.config
		change(&config)
		r, err := newFeed(receivertest.NewNopSettings(metadata.Type), &config, nil)
		require.NoError(t, err)
		assert.ErrorContains(t, r.Start(t.Context(), &b.host), want)
		assert.NoError(t, r.Shutdown(t.Context()))
	}
}

func TestConfigMistakesAreNamed(t *testing.T) {
	type options = map[string]any
	for want, given := range map[string]options{
		"one of directory and s3": {"s3": options{"bucket": "audit"}},
		"by its name alone":       {"directory": "", "s3": options{"bucket": "s3://audit"}},
		"directory takes a path":  {"directory": "s3://audit"},
		"keys is required":        {"keys": ""},
		"must be record or ocsf":  {"format": "json"},
		"beginning or end":        {"start_at": "now"},
		"end needs storage":       {"start_at": "end"},
		"needs a unit":            {"poll_interval": 5},
	} {
		config := createDefaultConfig().(*Config)
		config.Directory, config.Keys = "ledger", "registry.json"
		require.NoError(t, config.Validate())
		require.NoError(t, confmap.NewFromStringMap(given).Unmarshal(config))
		assert.ErrorContains(t, config.Validate(), want)
	}
}
