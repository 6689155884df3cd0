package engine

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/disk"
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
	disk   *durabletest.FS
	dir    string
	store  *countingStore
	engine *Engine
	now    time.Time
	log    *observer.ObservedLogs
	// fleet, if set, takes the place of the embedded store. engine is then any of its replicas.
	fleet  *fleet
	budget int

	defaults map[string]string
	ledger   []record.Event
	batches  []*delivery.Batch
	erased   map[string]time.Time
	// fail is the ledger's answer; with lands set, it has stored the batch all the same.
	fail  error
	lands bool
	// anyParent has the ledger stand for one that holds earlier events too.
	anyParent bool
	lacks     string // but not this one
}

func newRig(t require.TestingT) *rig {
	r := &rig{t: t, disk: durabletest.New(), dir: "/state", now: spantest.Start.Add(time.Hour), defaults: spantest.Defaults(), store: &countingStore{}}
	r.start()
	return r
}

func (r *rig) settings() Settings {
	defaults, err := ingest.Defaults(key, r.defaults)
	require.NoError(r.t, err)
	core, log := observer.New(zap.WarnLevel)
	r.log = log
	return Settings{
		Settle: settle, MaxWait: maxWait, LateWindow: day, UnresolvedWindow: 30 * day, MaxBacklog: 1 << 30, MemoryBudget: r.budget,
		Assemble: assemble.Settings{Defaults: defaults, Skew: 2 * time.Second, Verified: verifiedSenders},
		Now:      func() time.Time { return r.now }, Ledger: r, Logger: zap.New(core),
	}
}

func (r *rig) open() (*disk.Store, error) {
	return disk.Open(ctx, disk.Settings{Directory: r.dir, KeyID: key.ID(), FS: r.disk, Upgrade: Upgrade(r.settings()), IndexMemory: 64})
}

func (r *rig) start() {
	if r.fleet != nil {
		r.fleet.restart(r)
		return
	}
	store, err := r.open()
	require.NoError(r.t, err)
	r.store.Store = store
	r.engine = New(r.settings(), r.store)
}

// close ends the process as a kill would.
func (r *rig) close() { require.NoError(r.t, r.store.Close()) }

// restartFrom starts a new process on the given disk.
func (r *rig) restartFrom(disk *durabletest.FS) {
	r.close()
	r.disk, r.now = disk, r.now.Add(time.Millisecond)
	r.start()
}

// powerCut loses all that was not synced.
func (r *rig) powerCut() { r.restartFrom(r.disk.PowerCut(nil)) }

func (r *rig) Recall(_ context.Context, ids []string) (map[string]string, error) {
	found := map[string]string{}
	for _, id := range ids {
		if r.anyParent && (strings.HasPrefix(id, "evt_") || strings.Contains(id, "/")) && id != r.lacks {
			found[id] = id
		}
	}
	for _, e := range r.ledger {
		if slices.Contains(ids, e.EventID) {
			found[e.EventID] = e.EventID
		}
		if answer := delivery.AnswerID(&e); e.EventType == decided && slices.Contains(ids, answer) {
			found[answer] = answer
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
		if !e.Valid() {
			require.Fail(r.t, "not valid", "%s", e.AppendJSON(nil))
		}
		if i := r.indexOf(e.EventID); i >= 0 {
			require.Equal(r.t, string(r.ledger[i].AppendJSON(nil)), string(e.AppendJSON(nil)), "one id, one content")
			continue
		}
		for _, id := range e.Replaces() {
			require.True(r.t, r.anyParent || r.indexOf(id) >= 0, "the parent comes first")
		}
		r.ledger = append(r.ledger, e)
	}
	return r.fail
}

func (r *rig) indexOf(id string) int {
	for i := range r.ledger {
		if r.ledger[i].EventID == id {
			return i
		}
	}
	return -1
}

func newReader() *ingest.Reader {
	return ingest.NewReader(ingest.Settings{Key: key, Organization: "org_example"})
}

func (r *rig) sendFrom(origin ingest.Origin, spans ...spantest.Span) error {
	return r.engine.Keep(ctx, 0, func(add func(*fact.Fact)) { newReader().Traces(spantest.Traces(spans...), origin, add) })
}

func (r *rig) trySend(spans ...spantest.Span) error {
	return r.sendFrom(ingest.Origin{LateBefore: r.now.Add(-day)}, spans...)
}

func (r *rig) step() (bool, error) {
	if r.fleet != nil {
		return r.fleet.step()
	}
	return r.engine.Step(ctx)
}

func (r *rig) send(spans ...spantest.Span) { require.NoError(r.t, r.trySend(spans...)) }

// tryPass moves the clock and steps until nothing is due.
func (r *rig) tryPass(d time.Duration) error {
	r.now = r.now.Add(d)
	for range 1000 {
		if worked, err := r.step(); err != nil || !worked {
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

// countingStore counts the rows and links that are read, and knows the rows that are left.
type countingStore struct {
	state.Store
	read, written int
	rows          map[state.Key]state.Row
	// spoil, if set, may change what is read from the log and the rows.
	spoil func(key state.Key, value []byte) []byte
}

func (s *countingStore) Lease(ctx context.Context) (state.Lease, error) {
	lease, err := s.Store.Lease(ctx)
	return countingLease{lease, s}, err
}

type countingLease struct {
	state.Lease
	store *countingStore
}

func (l countingLease) Rows(ctx context.Context, keys []state.Key, limit int) ([][]byte, error) {
	values, err := l.Lease.Rows(ctx, keys, limit)
	for i, value := range values {
		if value != nil && kindOf(keys[i]) != kindTimer {
			l.store.read++
		}
		if value != nil && l.store.spoil != nil {
			values[i] = l.store.spoil(keys[i], value)
		}
	}
	return values, err
}

func (l countingLease) Links(ctx context.Context, keys []state.Key, limit int) ([][]state.Key, error) {
	links, err := l.Lease.Links(ctx, keys, limit)
	l.store.read += len(slices.Concat(links...))
	return links, err
}

func (l countingLease) Commit(ctx context.Context, changes *state.Changes) error {
	s := l.store
	if s.rows == nil {
		s.rows = map[state.Key]state.Row{}
	}
	for _, row := range changes.Rows {
		if row.Expires < s.rows[row.Key].Expires {
			return errors.New("a row expires before the one that it replaces")
		}
		row.Value = slices.Clone(row.Value)
		s.rows[row.Key], s.written = row, s.written+len(row.Value)
	}
	return l.Lease.Commit(ctx, changes)
}

func (l countingLease) Expire(ctx context.Context, horizon time.Time) error {
	maps.DeleteFunc(l.store.rows, func(_ state.Key, row state.Row) bool { return row.Expires < horizon.Unix() })
	return l.Lease.Expire(ctx, horizon)
}

// facts returns all that the rows hold.
func (s *countingStore) facts() (all []*fact.Fact) {
	for _, row := range s.rows {
		if kindOf(row.Key) != kindTimer {
			stored, _ := decodeStored(row.Value)
			all = append(all, stored.facts...)
		}
	}
	return all
}

// holders returns the state's files in which a text stands.
func (r *rig) holders(text string) (names []string) {
	for _, dir := range []string{"", "log", "rows", "outbox"} {
		files, err := r.disk.List(path.Join(r.dir, dir))
		require.NoError(r.t, err)
		for _, name := range files {
			if content, _ := r.disk.Disk().Read(path.Join(r.dir, dir, name), 0, 1<<30); bytes.Contains(content, []byte(text)) {
				names = append(names, path.Join(dir, name))
			}
		}
	}
	return names
}
