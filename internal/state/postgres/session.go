package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// Under READ COMMITTED, a statement that follows a lock sees all that the lock's last holder wrote.
	beginSQL = `BEGIN ISOLATION LEVEL READ COMMITTED, READ WRITE`

	// settingsSQL lasts for one transaction, so no default of the server or role
	// can undo it. These tables go from empty to large faster than statistics
	// follow, so the planner is left only the primary keys.
	settingsSQL = `SELECT
		set_config('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
		set_config('idle_in_transaction_session_timeout', $1, true),
		set_config('application_name', 'spanseal state', true),
		set_config('plan_cache_mode', 'force_generic_plan', true),
		set_config('enable_seqscan', 'off', true),
		set_config('enable_bitmapscan', 'off', true),
		set_config('max_parallel_workers_per_gather', '0', true),
		set_config('jit', 'off', true)`

	identitySQL = `SELECT version, key_id FROM spanseal_state`

	// evictSQL ends the transactions of replicas that froze in the middle of a
	// request or a reply, where none of the server's timeouts applies.
	evictSQL = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = 'spanseal state' AND datname = current_database() AND usename = current_user
		AND xact_start IS NOT NULL AND wait_event_type = 'Client' AND state_change < now() - $1::interval`

	undefinedTable = "42P01"

	restoreHint = "restore the whole database from a copy, or restart the collector on an empty one, without the actions that wait in this"
)

// session is a connection on loan from the pool.
type session struct {
	conn    *pgxpool.Conn
	timeout time.Duration // of one round trip
}

// newBatch returns a batch of some statements followed by the settings.
func (s *Store) newBatch(first ...string) *pgx.Batch {
	batch := &pgx.Batch{}
	for _, sql := range first {
		batch.Queue(sql)
	}
	batch.Queue(settingsSQL, strconv.FormatInt(s.settings.patience.Milliseconds(), 10))
	return batch
}

// newCheckedBatch is newBatch, and fails if the state has been replaced or
// migrated since Open.
func (s *Store) newCheckedBatch(first ...string) *pgx.Batch {
	batch := s.newBatch(first...)
	batch.Queue(identitySQL).QueryRow(func(row pgx.Row) error {
		var version int
		var keyID string
		if err := row.Scan(&version, &keyID); err != nil {
			return fmt.Errorf("reading spanseal_state: %w", err)
		}
		return state.CheckIdentity(version, len(s.settings.migrations), keyID, s.settings.KeyID)
	})
	return batch
}

func scanInto(query *pgx.QueuedQuery, targets ...any) {
	query.QueryRow(func(row pgx.Row) error { return row.Scan(targets...) })
}

func forEachRow(query *pgx.QueuedQuery, targets []any, each func()) {
	query.Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, targets, func() error { each(); return nil })
		return err
	})
}

// start borrows a connection and sends its first batch. Unless it fails, the caller must call end.
func (s *Store) start(ctx context.Context, batch *pgx.Batch) (*session, error) {
	// Twice the patience outlasts the locks of a replica that hangs.
	timeout := 2 * s.settings.patience
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := s.pool.Acquire(waiting)
	if err != nil {
		return nil, err
	}
	tx := &session{conn: conn, timeout: timeout}
	if err := tx.send(ctx, batch); err != nil {
		tx.end(ctx)
		return nil, err
	}
	return tx, nil
}

// ask sends a batch that is a transaction by itself.
func (s *Store) ask(ctx context.Context, batch *pgx.Batch) error {
	tx, err := s.start(ctx, batch)
	if err == nil {
		tx.end(ctx)
	}
	return err
}

// write commits a batch, once the state is known to be this store's.
func (s *Store) write(ctx context.Context, batch *pgx.Batch) error {
	tx, err := s.start(ctx, s.newCheckedBatch(beginSQL))
	if err != nil {
		return err
	}
	defer tx.end(ctx)
	return tx.commit(ctx, batch)
}

// send makes one round trip. A failure costs the connection, which may lead to
// a server that is no longer the primary.
func (tx *session) send(ctx context.Context, batch *pgx.Batch) error {
	ctx, cancel := context.WithTimeout(ctx, tx.timeout)
	defer cancel()
	err := tx.conn.SendBatch(ctx, batch).Close()
	if err != nil {
		_ = tx.conn.Conn().Close(ctx) // the first error says more
	}
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && cause.Code == undefinedTable {
		return fmt.Errorf("%w; %s", err, restoreHint)
	}
	return err
}

func (tx *session) commit(ctx context.Context, batch *pgx.Batch) error {
	batch.Queue(`COMMIT`)
	return tx.send(ctx, batch)
}

// end rolls back what is not committed, and returns the connection. It may be called twice.
func (tx *session) end(ctx context.Context) {
	if tx.conn == nil {
		return
	}
	if conn := tx.conn.Conn().PgConn(); !conn.IsClosed() && conn.TxStatus() != 'I' {
		batch := &pgx.Batch{}
		batch.Queue(`ROLLBACK`)
		_ = tx.send(ctx, batch) // closing the connection rolls back too
	}
	tx.conn.Release()
	tx.conn = nil
}

// evict frees what frozen replicas hold, until ctx ends.
func (s *Store) evict(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(s.settings.patience / 4):
		}
		batch := &pgx.Batch{}
		batch.Queue(evictSQL, s.settings.patience).Exec(func(tag pgconn.CommandTag) error {
			if tag.RowsAffected() > 0 {
				s.settings.Logger.Warn("Ended the transactions of a replica that hangs", zap.Int64("count", tag.RowsAffected()))
			}
			return nil
		})
		_ = s.ask(ctx, batch) // the store's other calls report a server that fails
	}
}
