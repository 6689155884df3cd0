package postgres

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// joinSQL also ends the replica's last lease, once any commit under it has ended.
	joinSQL = `INSERT INTO spanseal_replicas (id, lease, deadline, home) VALUES ($1, $2, now() + $3::interval, 'spanseal_replicas'::regclass)
		ON CONFLICT (id) DO UPDATE SET lease = excluded.lease, deadline = excluded.deadline, home = excluded.home, read = 0`

	// dismissSQL skips a replica that is committing: its lease is in force until that has ended.
	dismissSQL = `DELETE FROM spanseal_replicas WHERE id = ANY (ARRAY(SELECT id FROM spanseal_replicas WHERE deadline < now() FOR UPDATE SKIP LOCKED))`

	// shareSQL is how many shards the replica $1 should hold. The shares add up to 32.
	shareSQL = `(SELECT (31 + count(*) - count(*) FILTER (WHERE id < $1)) / count(*) FROM spanseal_replicas)`

	freeSQL = `SELECT shard FROM spanseal_shards s WHERE NOT EXISTS (SELECT FROM spanseal_replicas WHERE lease = s.lease)`

	takeSQL = `UPDATE spanseal_shards SET lease = $2 WHERE shard = ANY (ARRAY(` + freeSQL + ` ORDER BY shard LIMIT ` + shareSQL + `))
		RETURNING shard, done, checkpoint`

	holdSQL  = `SELECT spanseal_lease($1, hold => true)`
	checkSQL = `SELECT spanseal_lease($1, hold => false)`
)

// foreign is the mark of a shard that is not leased. No id lies past it.
const foreign = math.MaxInt64

// searchPatience is how many times the patience a search of the ledger may take.
const searchPatience = 20

// lease is a state.Lease. Its renewals share only the atomic fields with its holder.
type lease struct {
	store       *Store
	id          int64
	checkpoints map[int][]byte
	// marks has, for each shard, the last id that was done when the lease began, or foreign.
	marks []int64

	read    atomic.Int64 // the last id that Read has passed
	pending []int64      // the ids that are read and not done

	partitions []*partition // the first to expire first
	horizon    int64        // as last stored

	outbox []*batch
	// latest is the last batch committed, which need not be unpacked.
	latest     *batch
	latestBody []byte

	lastCall atomic.Pointer[time.Time]
	// extra is added to the patience while the holder awaits a search, unless one has failed.
	extra        atomic.Int64
	searchFailed bool
	ending       atomic.Bool
	stop         context.CancelFunc
	renewing     sync.WaitGroup
}

// Lease implements state.Store.
func (s *Store) Lease(ctx context.Context) (state.Lease, error) {
	l := &lease{store: s, id: rand.Int64(), checkpoints: map[int][]byte{}, marks: slices.Repeat([]int64{foreign}, state.MaxShards)}
	var shard int
	var done int64
	var checkpoint []byte
	err := s.transact(ctx, func(b *pgx.Batch) {
		b.Queue(joinSQL, s.replica, l.id, s.timing.term)
		b.Queue(lockShardsSQL)
		b.Queue(dismissSQL)
		forEachRow(b.Queue(takeSQL, s.replica, l.id), []any{&shard, &done, &checkpoint}, func() {
			l.marks[shard], l.checkpoints[shard] = done, checkpoint
		})
		l.queueOutbox(b)
		queueList(b, &l.partitions)
	})
	if err != nil {
		return nil, s.describe(err)
	}
	for _, p := range l.partitions {
		p.filter = &filter{}
	}
	l.read.Store(slices.Min(l.marks))
	l.lastCall.Store(new(time.Now()))
	life, stop := context.WithCancel(s.life)
	l.stop = stop
	l.renewing.Go(func() { every(life, s.timing.beat, l.renew) })
	return l, nil
}

// renew extends the lease of a holder that is at work, and finds out whether its share should change.
func (l *lease) renew(ctx context.Context) {
	s := l.store
	if time.Since(*l.lastCall.Load()) > s.timing.patience+time.Duration(l.extra.Load()) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, s.timing.term/2)
	defer cancel()
	var share int
	var free bool
	err := s.transact(ctx, func(b *pgx.Batch) {
		b.Queue(`UPDATE spanseal_replicas SET deadline = now() + $2::interval, read = $3 WHERE lease = $1`, l.id, s.timing.term, l.read.Load())
		b.Queue(checkSQL, l.id)
		b.Queue(dismissSQL)
		scanInto(b.Queue(`SELECT `+shareSQL+`, EXISTS (`+freeSQL+`)`, s.replica), &share, &free)
	})
	// The holder's own calls report other errors.
	if held := len(l.checkpoints); errors.Is(err, state.ErrLeaseEnded) || err == nil && (held > share || held < share && free) {
		l.ending.Store(true)
	}
}

// Await implements state.Lease. A search that hangs must still give up the shards.
// One that outlasts the bound and ends raises it, so that the next try succeeds.
func (l *lease) Await(search func() error) error {
	s, began := l.store, time.Now()
	if !l.searchFailed {
		l.extra.Store(int64(max(searchPatience*s.timing.patience, 2*s.longestSearch)))
		defer l.extra.Store(0)
	}
	err := search()
	if l.searchFailed = err != nil; err == nil {
		l.lastCall.Store(new(time.Now()))
		s.longestSearch = max(s.longestSearch, time.Since(began))
	}
	return err
}

// transact is for reading under the lease.
func (l *lease) transact(ctx context.Context, fill func(*pgx.Batch)) error {
	return l.guarded(ctx, checkSQL, fill)
}

// write commits only while no other replica can take the shards.
func (l *lease) write(ctx context.Context, fill func(*pgx.Batch)) error {
	return l.guarded(ctx, holdSQL, fill)
}

func (l *lease) guarded(ctx context.Context, guard string, fill func(*pgx.Batch)) error {
	err := l.store.transact(ctx, func(b *pgx.Batch) {
		b.Queue(guard, l.id)
		fill(b)
	})
	if err == nil {
		l.lastCall.Store(new(time.Now()))
	}
	return err
}

func (l *lease) holds(shard int) bool { return l.marks[shard] != foreign }

// Checkpoints implements state.Lease.
func (l *lease) Checkpoints() map[int][]byte { return maps.Clone(l.checkpoints) }

// Close implements state.Lease. The replica still counts, so that the shares
// of the others stay as they are until it leases again.
func (l *lease) Close() {
	l.stop()
	l.renewing.Wait()
	l.store.leave(`UPDATE spanseal_replicas SET lease = NULL WHERE lease = $1`, l.id)
}
