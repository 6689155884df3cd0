package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// groupBytes is the size at which a group of appends is full.
	groupBytes = 8 << 20
	// readEntries is the most that one Read returns.
	readEntries = 4096

	readSQL = `SELECT id, shard, arrived, facts, data FROM spanseal_log WHERE id > $1 AND id > ($2::bigint[])[shard + 1] AND id <= $3 ORDER BY id`

	backlogSQL = `WITH marks AS MATERIALIZED (
			SELECT min(greatest(done, read)) AS lowest, array_agg(greatest(done, read) ORDER BY shard) AS by_shard
			FROM spanseal_shards LEFT JOIN spanseal_replicas USING (lease))
		SELECT coalesce(sum(facts), 0), min(arrived) FROM spanseal_log
		WHERE id > (SELECT lowest FROM marks) AND id > (SELECT by_shard FROM marks)[shard + 1] AND facts > 0 AND arrived < $1`
)

// queueEntries belongs last in its transaction, since all other appends wait for that to end.
func queueEntries(b *pgx.Batch, entries []state.Entry) {
	if len(entries) == 0 {
		return
	}
	shards, arrived, facts := make([]int16, len(entries)), make([]int64, len(entries)), make([]int32, len(entries))
	data := newJoined(sizeOf(entries))
	for i, e := range entries {
		shards[i], arrived[i], facts[i] = int16(e.Shard), e.Arrived.UnixNano(), int32(e.Facts)
		data.add(e.Data)
	}
	b.Queue(`SELECT spanseal_append($1, $2, $3, $4, $5, $6)`, shards, arrived, facts, data.bytes, data.starts, data.sizes)
}

func sizeOf(entries []state.Entry) (size int) {
	for i := range entries {
		size += len(entries[i].Data)
	}
	return size
}

// request is a call of Append.
type request struct {
	entries []state.Entry
	// copied is closed once entries are no longer used.
	copied chan struct{}
	result chan error
}

// Append implements state.Store.
func (s *Store) Append(ctx context.Context, entries []state.Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r := &request{entries: entries, copied: make(chan struct{}), result: make(chan error, 1)}
	select {
	case s.appends <- r:
		<-r.copied
	case <-ctx.Done():
		return s.describe(ctx.Err())
	}
	select {
	case err := <-r.result:
		return err
	case <-ctx.Done():
		return s.describe(ctx.Err())
	}
}

// writeLog commits the appends that came during its last commit together.
func (s *Store) writeLog() {
	for {
		var group []*request
		var entries []state.Entry
		size := 0
		take := func(r *request) {
			group, entries, size = append(group, r), append(entries, r.entries...), size+sizeOf(r.entries)
		}
		select {
		case r := <-s.appends:
			take(r)
		case <-s.life.Done():
			return
		}
		for waiting := true; waiting && size < groupBytes; {
			select {
			case r := <-s.appends:
				take(r)
			default:
				waiting = false
			}
		}
		err := s.describe(s.transact(s.life, func(b *pgx.Batch) {
			queueEntries(b, entries)
			for _, r := range group {
				close(r.copied)
			}
		}))
		for _, r := range group {
			r.result <- err
		}
	}
}

// Read implements state.Lease. It first asks for sizes, which is all that an idle replica does.
func (l *lease) Read(ctx context.Context, limit int) (entries []state.Entry, more bool, err error) {
	if l.ending.Load() {
		return nil, false, state.ErrLeaseEnded
	}
	from := l.read.Load()
	var head int64
	var ids []int64
	var sizes []int32
	err = l.transact(ctx, func(b *pgx.Batch) {
		scanInto(b.Queue(`SELECT * FROM spanseal_unread($1, $2, $3)`, from, l.marks, readEntries), &head, &ids, &sizes)
	})
	last, count := from, 0
	for ; count < len(ids) && (count == 0 || limit > 0); count++ {
		last, limit = ids[count], limit-int(sizes[count])
	}
	if err == nil && count > 0 {
		var e state.Entry
		var id, arrived int64
		err = l.transact(ctx, func(b *pgx.Batch) {
			forEachRow(b.Queue(readSQL, from, l.marks, last), []any{&id, &e.Shard, &arrived, &e.Facts, &e.Data}, func() {
				e.Arrived = time.Unix(0, arrived)
				entries, l.pending = append(entries, e), append(l.pending, id)
			})
		})
	}
	if err != nil {
		return nil, false, l.store.describe(err)
	}
	if more = count < len(ids) || count == readEntries; !more {
		last = max(last, head) // past the entries of other shards
	}
	l.read.Store(last)
	return entries, more, nil
}

// backlogCache keeps the count of a large backlog from taking the server's time away from it.
type backlogCache struct {
	sync.Mutex
	state.Backlog
	until time.Time
}

// Backlog implements state.Store.
func (s *Store) Backlog(ctx context.Context, before time.Time) (state.Backlog, error) {
	s.backlog.Lock()
	defer s.backlog.Unlock()
	began := time.Now()
	if began.Before(s.backlog.until) {
		return s.backlog.Backlog, nil
	}
	var backlog state.Backlog
	var oldest *int64
	if err := s.transact(ctx, func(b *pgx.Batch) { scanInto(b.Queue(backlogSQL, before.UnixNano()), &backlog.Facts, &oldest) }); err != nil {
		return backlog, s.describe(err)
	}
	if oldest != nil {
		backlog.Oldest = time.Unix(0, *oldest)
	}
	s.backlog.Backlog, s.backlog.until = backlog, began.Add(min(20*time.Since(began), s.timing.term))
	return backlog, nil
}
