package engine

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

// fleet is three engines on a store in memory. They step in a random order.
type fleet struct {
	random  *rand.Rand
	engines []*Engine

	holders     [state.MaxShards]int
	log         []*state.Entry
	rows        map[state.Key]state.Row
	links       map[state.Key]map[state.Key]int64
	checkpoints map[int][]byte
	horizons    [state.MaxShards]int64
	outbox      []state.Batch
}

func newFleet(seed uint64) *fleet {
	return &fleet{random: rand.New(rand.NewPCG(seed, 0)), rows: map[state.Key]state.Row{}, links: map[state.Key]map[state.Key]int64{}, checkpoints: map[int][]byte{}}
}

// restart kills all replicas, and deals the shards anew.
func (f *fleet) restart(r *rig) {
	f.engines = nil
	for n := range 3 {
		f.engines = append(f.engines, New(r.settings(), replica{fleet: f, number: n}))
	}
	for shard := range f.holders {
		f.holders[shard] = f.random.IntN(len(f.engines))
	}
	r.engine = f.engines[0]
}

// step reports no work only once no replica has any.
func (f *fleet) step() (worked bool, err error) {
	for _, n := range f.random.Perm(len(f.engines)) {
		if worked, err = f.engines[n].Step(ctx); worked || err != nil {
			return worked, err
		}
	}
	return false, nil
}

// replica is a state.Store, and its one state.Lease.
type replica struct {
	*fleet
	number int
	read   []*state.Entry
}

func (replica) Shards() int  { return state.MaxShards }
func (replica) Close() error { return nil }

func (replica) Backlog(context.Context, time.Time) (state.Backlog, error) {
	return state.Backlog{}, nil
}

func (r replica) Append(_ context.Context, entries []state.Entry) error {
	for _, e := range entries {
		e.Data = slices.Clone(e.Data)
		r.log = append(r.log, &e)
	}
	return nil
}

func (r replica) Lease(context.Context) (state.Lease, error) { return &replicaLease{r}, nil }

type replicaLease struct{ replica }

func (*replicaLease) Close() {}

func (*replicaLease) Await(search func() error) error { return search() }

func (l *replicaLease) holds(shard int) bool { return l.holders[shard] == l.number }

func (l *replicaLease) Checkpoints() map[int][]byte {
	own := map[int][]byte{}
	for shard := range l.holders {
		if l.holds(shard) {
			own[shard] = l.checkpoints[shard]
		}
	}
	return own
}

func (l *replicaLease) Read(context.Context, int) (entries []state.Entry, more bool, err error) {
	for _, e := range l.log {
		if l.holds(e.Shard) && !slices.Contains(l.read, e) {
			entries, l.read = append(entries, *e), append(l.read, e)
		}
	}
	return entries, false, nil
}

func (l *replicaLease) Rows(_ context.Context, keys []state.Key, _ int) (values [][]byte, err error) {
	for _, key := range keys {
		values = append(values, l.rows[key].Value)
	}
	return values, nil
}

func (l *replicaLease) Links(_ context.Context, keys []state.Key, _ int) (links [][]state.Key, err error) {
	for _, key := range keys {
		links = append(links, slices.SortedFunc(maps.Keys(l.links[key]), compareKeys))
	}
	return links, nil
}

func (l *replicaLease) Keys(_ context.Context, after state.Key, _ int) ([]state.Key, error) {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(l.rows), compareKeys), func(key state.Key) bool {
		return !l.holds(int(key[0])) || compareKeys(key, after) <= 0
	}), nil
}

func (l *replicaLease) Commit(ctx context.Context, c *state.Changes) error {
	mustHold := func(key state.Key) {
		if !l.holds(int(key[0])) {
			panic("a replica wrote to a shard that it does not hold")
		}
	}
	for _, row := range c.Rows {
		mustHold(row.Key)
		row.Value = slices.Clone(row.Value)
		l.rows[row.Key] = row
	}
	for _, link := range c.Links {
		if mustHold(link.Key); l.links[link.Key] == nil {
			l.links[link.Key] = map[state.Key]int64{}
		}
		l.links[link.Key][link.To] = max(l.links[link.Key][link.To], link.Expires)
	}
	l.log = slices.DeleteFunc(l.log, func(e *state.Entry) bool { return slices.Contains(l.read[:c.Done], e) })
	l.read = l.read[c.Done:]
	maps.Copy(l.checkpoints, c.Checkpoints)
	if c.Batch != nil {
		l.outbox = append(l.outbox, state.Batch{Events: c.Batch.Events, Created: c.Batch.Created, Body: slices.Clone(c.Batch.Body)})
	}
	return l.Append(ctx, c.Entries)
}

func (l *replicaLease) Deliver(_ context.Context, send func(state.Batch) error) (bool, error) {
	if len(l.outbox) == 0 {
		return false, nil
	}
	err := send(l.outbox[0])
	if err == nil {
		l.outbox = l.outbox[1:]
	}
	return true, err
}

func (l *replicaLease) Expire(_ context.Context, horizon time.Time) error {
	for shard := range l.Checkpoints() {
		l.horizons[shard] = horizon.Unix()
	}
	before := slices.Min(l.horizons[:])
	maps.DeleteFunc(l.rows, func(_ state.Key, row state.Row) bool { return row.Expires < before })
	for _, links := range l.links {
		maps.DeleteFunc(links, func(_ state.Key, expires int64) bool { return expires < before })
	}
	return nil
}
