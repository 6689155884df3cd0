package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/pebble"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

type attrs = spantest.Attrs

const (
	settle     = 10 * time.Second
	maxWait    = 2 * time.Minute
	day        = 24 * time.Hour
	completed  = record.EventTypeActionCompleted
	denied     = record.EventTypeActionDenied
	pending    = record.EventTypeActionPending
	incomplete = record.EventTypeActionIncomplete
	decided    = record.EventTypeApprovalDecided
)

var (
	key = redact.NewKey([32]byte{1})
	a   = spantest.Action{Execution: "exe", Decision: "a"}
	b   = spantest.Action{Execution: "exe", Decision: "b"}
	ctx = context.Background()
)

// rig is an engine on the real embedded store, with a disk that can lose power,
// a clock that the test moves, and a ledger that is a list.
type rig struct {
	t      require.TestingT
	disk   *vfs.MemFS
	store  *countingStore
	engine *Engine
	now    time.Time

	defaults map[string]string
	ledger   []record.Event
	batches  []*delivery.Batch
	erased   map[string]time.Time
	// fail is the ledger's answer; with lands set, it has stored the batch all the same.
	fail  error
	lands bool
	// anyParent lets an event amend one that the ledger lacks.
	anyParent bool
}

func newRig(t require.TestingT) *rig {
	r := &rig{t: t, disk: vfs.NewCrashableMem(), now: spantest.Start.Add(time.Hour), defaults: spantest.Defaults()}
	r.start()
	return r
}

func (r *rig) start() {
	store, err := pebble.Open(pebble.Settings{Directory: "state", KeyID: key.ID(), FS: r.disk, Logger: zap.NewNop()})
	require.NoError(r.t, err)
	defaults, err := ingest.Defaults(key, r.defaults)
	require.NoError(r.t, err)
	r.store = &countingStore{Store: store}
	r.engine = New(Settings{
		Settle: settle, MaxWait: maxWait, LateWindow: day, UnresolvedWindow: 30 * day, MaxBacklog: 10,
		Assemble: assemble.Settings{Defaults: defaults, Skew: 2 * time.Second},
		Now:      func() time.Time { return r.now }, Ledger: r,
	}, r.store)
}

func (r *rig) close() { require.NoError(r.t, r.store.Close()) }

// restartFrom starts a new process on the given disk.
func (r *rig) restartFrom(disk *vfs.MemFS) {
	r.close()
	r.disk, r.now = disk, r.now.Add(time.Millisecond)
	r.start()
}

// powerCut loses all that was not synced.
func (r *rig) powerCut() { r.restartFrom(r.disk.CrashClone(vfs.CrashCloneCfg{})) }

func (r *rig) Recall(_ context.Context, ids []string) (map[string]string, error) {
	found := map[string]string{}
	for _, e := range r.ledger {
		if slices.Contains(ids, e.EventID) {
			found[e.EventID] = e.EventID
		}
		if e.EventType.IsAction() && slices.Contains(ids, e.Correlation.ActionID) {
			found[e.Correlation.ActionID] = e.EventID
		}
	}
	return found, nil
}

func (r *rig) Erasures(context.Context) (map[string]time.Time, error) {
	return maps.Clone(r.erased), nil
}

func (r *rig) Store(_ context.Context, batch *delivery.Batch) error {
	r.batches = append(r.batches, batch)
	if r.fail != nil && !r.lands {
		return r.fail
	}
	for _, e := range batch.Events {
		e.RecordedAt = spantest.Time(0)
		require.True(r.t, e.Valid(), "%s", e.AppendJSON(nil))
		if i := slices.IndexFunc(r.ledger, func(old record.Event) bool { return old.EventID == e.EventID }); i >= 0 {
			require.Equal(r.t, string(r.ledger[i].AppendJSON(nil)), string(e.AppendJSON(nil)), "one id, one content")
			continue
		}
		for _, id := range e.Replaces() {
			require.True(r.t, r.anyParent || slices.ContainsFunc(r.ledger, func(old record.Event) bool { return old.EventID == id }), "the parent comes first")
		}
		r.ledger = append(r.ledger, e)
	}
	return r.fail
}

func (r *rig) trySend(spans ...spantest.Span) error {
	var in Intake
	ingest.NewReader(ingest.Settings{Key: key, Organization: "org_example"}).
		Traces(spantest.Traces(spans...), ingest.Origin{LateBefore: r.now.Add(-day)}, func(f *fact.Fact) { in.Add(f) })
	return r.engine.Keep(ctx, &in)
}

func (r *rig) send(spans ...spantest.Span) { require.NoError(r.t, r.trySend(spans...)) }

// tryPass moves the clock and steps until nothing is due.
func (r *rig) tryPass(d time.Duration) error {
	r.now = r.now.Add(d)
	for range 1000 {
		if worked, err := r.engine.Step(ctx); err != nil || !worked {
			require.NoError(r.t, r.engine.MeasureBacklog(ctx))
			return err
		}
	}
	require.Fail(r.t, "the engine does not come to rest")
	return nil
}

func (r *rig) pass(d time.Duration) { require.NoError(r.t, r.tryPass(d)) }

// expect checks the types of all events so far.
func (r *rig) expect(want ...record.EventType) {
	var got []record.EventType
	for _, e := range r.ledger {
		got = append(got, e.EventType)
	}
	require.Equal(r.t, want, got)
}

// countingStore counts the rows that sweeps read, and those that are left.
type countingStore struct {
	state.Store
	read int
	rows map[rowKey]bool
	// failKeep and failSweep are returned in place of a commit.
	failKeep, failSweep error
}

type rowKey struct {
	partition state.Partition
	slot      string
}

func (s *countingStore) note(rows []state.Row) {
	if s.rows == nil {
		s.rows = map[rowKey]bool{}
	}
	for _, row := range rows {
		if row.Partition != notes {
			s.rows[rowKey{row.Partition, row.Slot}] = true
		}
	}
}

func (s *countingStore) Keep(ctx context.Context, rows []state.Row, timers []state.Timer) error {
	if s.failKeep != nil {
		return s.failKeep
	}
	s.note(rows)
	return s.Store.Keep(ctx, rows, timers)
}

func (s *countingStore) Sweep(ctx context.Context, due state.Due, decide func([]state.Timer, state.Reader) (state.Changes, error)) (bool, error) {
	return s.Store.Sweep(ctx, due, func(timers []state.Timer, reader state.Reader) (state.Changes, error) {
		changes, err := decide(timers, countingReader{reader, s})
		if s.failSweep != nil {
			return state.Changes{}, s.failSweep
		}
		for _, row := range changes.Delete {
			delete(s.rows, rowKey{row.Partition, row.Slot})
		}
		s.note(changes.Put)
		return changes, err
	})
}

type countingReader struct {
	state.Reader
	store *countingStore
}

func (r countingReader) Load(ctx context.Context, partitions []state.Partition) ([][]state.Row, error) {
	all, err := r.Reader.Load(ctx, partitions)
	for _, rows := range all {
		r.store.read += len(rows)
	}
	return all, err
}
