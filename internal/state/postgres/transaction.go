package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// Under READ COMMITTED, a statement that follows a lock sees all that the lock's last holder wrote.
	beginSQL = `BEGIN ISOLATION LEVEL READ COMMITTED, READ WRITE`

	// The first half of each advisory lock's key spells SPSN. Format 1 took the same lock to migrate.
	lockSchemaSQL = `SELECT pg_advisory_xact_lock(1397772110, 0)`
	lockShardsSQL = `SELECT pg_advisory_xact_lock(1397772110, 'spanseal_shards'::regclass::oid::integer)`

	// evictSQL ends the transactions of replicas that froze in the middle of a
	// request or a reply, where none of the server's timeouts applies.
	evictSQL = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = 'spanseal state' AND datname = current_database() AND usename = current_user
		AND xact_start IS NOT NULL AND wait_event_type = 'Client' AND state_change < now() - $1::interval`

	restoreHint = "restore the whole database from a copy, or restart the collector on an empty one, without the actions that wait in this"
)

// The server's error codes, and our own.
const (
	undefinedTable    = "42P01"
	undefinedFunction = "42883"
	lockNotAvailable  = "55P03"
	leaseEnded        = "SP001"
	stillNeeded       = "SP002"
	replaced          = "SP003"
)

func codeOf(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	return ""
}

func (s *Store) begin() *pgx.Batch {
	b := &pgx.Batch{}
	b.Queue(beginSQL)
	b.Queue(`SELECT spanseal_begin($1, $2, $3)`, state.Version, s.KeyID, s.patienceSetting())
	return b
}

func (s *Store) patienceSetting() string {
	return strconv.FormatInt(s.timing.patience.Milliseconds(), 10)
}

// transact commits the statements that fill queues, in one round trip, unless
// the state has been replaced or upgraded since Open.
func (s *Store) transact(ctx context.Context, fill func(*pgx.Batch)) error {
	b := s.begin()
	fill(b)
	b.Queue(`COMMIT`)

	// Twice the patience outlasts the locks of a replica that hangs.
	ctx, cancel := context.WithTimeout(ctx, 2*s.timing.patience)
	defer cancel()
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	if err = conn.SendBatch(ctx, b).Close(); err == nil {
		return nil
	}
	// The connection may lead to a server that is no longer the primary.
	_ = conn.Conn().Close(ctx)
	switch codeOf(err) {
	case leaseEnded:
		return state.ErrLeaseEnded
	case replaced:
		cause, _ := errors.AsType[*pgconn.PgError](err)
		if version, _ := strconv.Atoi(cause.Detail); version != 0 {
			return cmp.Or(state.CheckIdentity(version, cause.Hint, s.KeyID), err)
		}
		fallthrough
	case undefinedTable, undefinedFunction:
		return fmt.Errorf("%w; %s", err, restoreHint)
	}
	return err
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

// evict frees what frozen replicas hold.
func (s *Store) evict(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.timing.patience)
	defer cancel()
	// The store's other calls report a server that fails.
	if tag, _ := s.pool.Exec(ctx, evictSQL, s.timing.patience); tag.RowsAffected() > 0 {
		s.Logger.Warn("Ended the transactions of a replica that hangs", zap.Int64("count", tag.RowsAffected()))
	}
}
