package postgres

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

// In these statements, queue 0 is keep.QueueSeal and 28 is state.PartitionSize.
const (
	setSQL = `INSERT INTO spanseal_alarms (queue, due, threads) SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::bytea[])`

	anyDueSQL = `SELECT EXISTS (SELECT FROM spanseal_alarms WHERE queue = 0 AND due <= $1)
		OR EXISTS (SELECT FROM spanseal_alarms WHERE queue = 0 AND due > $2)
		OR EXISTS (SELECT FROM spanseal_alarms WHERE queue = 1 AND due <= $1)`

	// takeSQL keeps no mark of how far sweeps have come, so a timer is found
	// however late its transaction commits.
	takeSQL = `WITH oldest AS (
			(SELECT ctid, due, id, length(threads) / 28 AS named FROM spanseal_alarms WHERE queue = $1 AND due <= $2 ORDER BY due, id LIMIT $4)
			UNION ALL
			(SELECT ctid, due, id, length(threads) / 28 FROM spanseal_alarms WHERE queue = $1 AND due > $3 ORDER BY due, id LIMIT $4)
		), counted AS (
			SELECT ctid, sum(named) OVER (ORDER BY due, id) - named AS earlier FROM oldest
		), taken AS (
			DELETE FROM spanseal_alarms WHERE ctid = ANY (ARRAY(SELECT ctid FROM counted WHERE earlier < $4)) RETURNING due, id, threads
		) SELECT due, threads FROM taken ORDER BY due, id`

	tallySQL = `INSERT INTO spanseal_tally AS old (second, threads, writer)
		SELECT *, pg_backend_pid() FROM unnest($1::bigint[], $2::bigint[])
		ON CONFLICT (second, writer) DO UPDATE SET threads = old.threads + excluded.threads`

	// foldSQL waits for no lock, and comes after a sweep's rows, so it cannot deadlock.
	foldSQL = `WITH loose AS (
			DELETE FROM spanseal_tally WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM spanseal_tally WHERE writer <> 0 FOR UPDATE SKIP LOCKED))
			RETURNING second, threads
		) INSERT INTO spanseal_tally AS old (second, threads, writer)
		SELECT second, sum(threads), 0 FROM (TABLE loose UNION ALL SELECT * FROM unnest($1::bigint[], $2::bigint[])) changes
		GROUP BY second HAVING sum(threads) <> 0
		ON CONFLICT (second, writer) DO UPDATE SET threads = old.threads + excluded.threads`

	// backlogSQL counts whole seconds from the tally, and reads only the timers of the present one.
	backlogSQL = `SELECT tally.total, tally.past + present.named, outbox.events, least(outbox.oldest,
			(SELECT due FROM spanseal_alarms WHERE queue = 0 AND due <= $1 ORDER BY due LIMIT 1))
		FROM (SELECT coalesce(sum(threads), 0)::bigint AS total, coalesce(sum(threads) FILTER (WHERE second < $2), 0)::bigint AS past FROM spanseal_tally) tally,
			(SELECT coalesce(sum(length(threads) / 28), 0) AS named FROM spanseal_alarms WHERE queue = 0 AND due BETWEEN $2 * 1000000000 AND $1) present,
			(SELECT coalesce(sum(events), 0) AS events, min(created) AS oldest FROM spanseal_outbox) outbox`

	never int64 = math.MaxInt64
)

func queueTimers(batch *pgx.Batch, timers []state.Timer) {
	if len(timers) == 0 {
		return
	}
	queues, times, partitions := make([]int16, len(timers)), make([]int64, len(timers)), make([][]byte, len(timers))
	for i, timer := range timers {
		queues[i], times[i] = int16(timer.Queue), state.Nanos(timer.At)
		partitions[i] = state.AppendPartitions(make([]byte, 0, len(timer.Partitions)*state.PartitionSize), timer.Partitions...)
	}
	batch.Queue(setSQL, queues, times, partitions)
}

// bounds returns the times up to which, and after which, a queue's timers are due.
func bounds(due state.Due, queue state.Queue) (upTo, after int64) {
	upTo = state.Nanos(due.Now)
	if queue != state.QueueSeal || due.Horizon.IsZero() {
		return upTo, never
	}
	return upTo, max(upTo, state.Nanos(due.Horizon))
}

func queueAnyDue(batch *pgx.Batch, due state.Due, found *bool) {
	upTo, after := bounds(due, state.QueueSeal)
	scanInto(batch.Queue(anyDueSQL, upTo, after), found)
}

// takeTimers deletes the due timers and returns them.
func takeTimers(ctx context.Context, tx *session, due state.Due) ([]state.Timer, error) {
	var taken []state.Timer
	var at int64
	var partitions []byte
	batch := &pgx.Batch{}
	for queue := range state.QueueExpire + 1 {
		upTo, after := bounds(due, queue)
		forEachRow(batch.Queue(takeSQL, int16(queue), upTo, after, max(due.Limit, 1)), []any{&at, &partitions}, func() {
			taken = append(taken, state.Timer{Queue: queue, At: time.Unix(0, at), Partitions: state.ParsePartitions(partitions)})
		})
	}
	err := tx.send(ctx, batch)
	return taken, err
}

func secondOf(t time.Time) int64 { return state.Nanos(t) / int64(time.Second) }

// tally returns by how much timers that are set and taken change each second's count.
func tally(set, taken []state.Timer) (seconds, partitions []int64) {
	counts := map[int64]int64{}
	count := func(timers []state.Timer, sign int) {
		for _, timer := range timers {
			if timer.Queue == state.QueueSeal {
				counts[secondOf(timer.At)] += int64(sign * len(timer.Partitions))
			}
		}
	}
	count(set, 1)
	count(taken, -1)
	for second, count := range counts {
		seconds, partitions = append(seconds, second), append(partitions, count)
	}
	return seconds, partitions
}

func queueTally(batch *pgx.Batch, set []state.Timer) {
	if seconds, partitions := tally(set, nil); len(seconds) > 0 {
		batch.Queue(tallySQL, seconds, partitions)
	}
}

// queueFold counts a sweep's timers, and shortens the tally without changing its sums.
func queueFold(batch *pgx.Batch, set, taken []state.Timer) {
	seconds, partitions := tally(set, taken)
	batch.Queue(foldSQL, seconds, partitions)
	batch.Queue(`DELETE FROM spanseal_tally WHERE writer = 0 AND threads = 0`)
}

// Backlog implements state.Store.
func (s *Store) Backlog(ctx context.Context, now time.Time) (state.Backlog, error) {
	var b state.Backlog
	var total int
	var oldest *int64
	batch := s.newCheckedBatch()
	scanInto(batch.Queue(backlogSQL, state.Nanos(now), secondOf(now)), &total, &b.Overdue, &b.Outbox, &oldest)
	if err := s.ask(ctx, batch); err != nil {
		return state.Backlog{}, s.describe(err)
	}
	if b.Waiting = total - b.Overdue; oldest != nil {
		b.Oldest = time.Unix(0, *oldest)
	}
	return b, nil
}
