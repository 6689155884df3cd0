package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

// upgrade replaces the tables of format 1, inside the transaction of prepare.
func (s *Store) upgrade(ctx context.Context, conn *pgx.Conn) error {
	s.Logger.Info("Upgrading the state's format. Requests are taken once that is done.")
	// Every transaction of the older release reads this table first. So it ends
	// before the table is dropped, or finds the new version afterwards.
	if _, err := conn.Exec(ctx, `DROP TABLE spanseal_state`); err != nil {
		return err
	}
	if err := s.create(ctx, conn); err != nil {
		return err
	}
	made := map[partitionID]bool{}
	err := s.Upgrade(ctx, oldState{conn}, s.Shards(), func(changes *state.Changes) error {
		all, b := writesOf(changes), &pgx.Batch{}
		for id := range all {
			if !made[id] {
				made[id] = true
				id.queueCreate(b)
			}
		}
		if err := conn.SendBatch(ctx, b).Close(); err != nil {
			return err
		}
		b = &pgx.Batch{}
		all.queue(b, func(partitionID) *filter { return &filter{} })
		newBatch(changes.Batch).queue(b, 0)
		queueRest(b, changes)
		return conn.SendBatch(ctx, b).Close()
	})
	if err == nil {
		_, err = conn.Exec(ctx, `DROP TABLE spanseal_rows, spanseal_alarms, spanseal_tally, spanseal_outbox`)
	}
	return err
}

// oldState is a state.OldState.
type oldState struct{ conn *pgx.Conn }

// scan visits a query's result a page at a time, so that the connection is free during each visit.
func scan[T any](ctx context.Context, conn *pgx.Conn, table, columns, rest string, page int, visit func(T) error) error {
	_, err := conn.Exec(ctx, fmt.Sprintf(`DECLARE %[1]s NO SCROLL CURSOR FOR SELECT %s FROM %[1]s %[3]s`, table, columns, rest))
	for more := true; more && err == nil; {
		result, _ := conn.Query(ctx, fmt.Sprintf(`FETCH %d FROM %s`, page, table))
		var rows []T
		rows, err = pgx.CollectRows(result, pgx.RowToStructByPos[T])
		for i := 0; i < len(rows) && err == nil; i++ {
			err = visit(rows[i])
		}
		more = len(rows) == page
	}
	if err == nil {
		_, err = conn.Exec(ctx, `CLOSE `+table)
	}
	return err
}

func (o oldState) Waiting(ctx context.Context, visit func(state.OldID) error) error {
	const size = len(state.OldID{})
	return scan(ctx, o.conn, "spanseal_alarms", "threads", "WHERE queue = 0", 256, func(timer struct{ IDs []byte }) (err error) {
		for ids := timer.IDs; len(ids) >= size && err == nil; ids = ids[size:] {
			err = visit(state.OldID(ids))
		}
		return err
	})
}

func (o oldState) Rows(ctx context.Context, visit func(id state.OldID, slot, value []byte) error) error {
	return scan(ctx, o.conn, "spanseal_rows", "thread, slot, value", "ORDER BY thread, slot", 512, func(row struct{ ID, Slot, Value []byte }) error {
		if len(row.ID) != len(state.OldID{}) {
			return fmt.Errorf("a row of spanseal_rows is damaged; %s", restoreHint)
		}
		return visit(state.OldID(row.ID), row.Slot, row.Value)
	})
}

func (o oldState) Batches(ctx context.Context, visit func(state.Batch) error) error {
	type row struct {
		Created int64
		Events  int
		Packed  []byte
	}
	return scan(ctx, o.conn, "spanseal_outbox", "created, events, body", "ORDER BY id", 1, func(r row) error {
		body, err := decoder.DecodeAll(r.Packed, nil)
		if err != nil {
			body = []byte{0} // the engine seals again what it cannot read
		}
		return visit(state.Batch{Events: r.Events, Created: time.Unix(0, r.Created), Body: body})
	})
}
