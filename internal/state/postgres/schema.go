package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

//go:embed schema.sql
var schema string

const identitySQL = `SELECT version, key_id FROM spanseal_state`

// tables has those of each format, apart from partitions. All are there, or none is.
var tables = map[int][]string{
	1: {"spanseal_state", "spanseal_rows", "spanseal_alarms", "spanseal_tally", "spanseal_outbox"},
	2: {
		"spanseal_state", "spanseal_replicas", "spanseal_shards", "spanseal_partitions", "spanseal_serial",
		"spanseal_log", "spanseal_log_0", "spanseal_log_1", "spanseal_batches", "spanseal_batches_0", "spanseal_batches_1",
	},
}

// prepare makes or upgrades the tables in one transaction, so a kill leaves them
// as they were. Replicas that start together take turns, and all but the first find it done.
func (s *Store) prepare(ctx context.Context) error {
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pooled.Release() // which closes a connection that is left in its transaction
	conn := pooled.Conn()

	var syncs bool
	var found []string
	b := &pgx.Batch{}
	b.Queue(beginSQL)
	b.Queue(`SELECT set_config('idle_in_transaction_session_timeout', $1, true), set_config('application_name', 'spanseal state', true),
		set_config('statement_timeout', '0', true), set_config('lock_timeout', '0', true)`, s.patienceSetting())
	b.Queue(lockSchemaSQL)
	scanInto(b.Queue(`SELECT current_setting('fsync')::boolean,
		ARRAY(SELECT relname::text FROM pg_class WHERE relname = ANY ($1::text[]) AND pg_table_is_visible(oid))`,
		slices.Concat(tables[1], tables[2])), &syncs, &found)
	if err := conn.SendBatch(ctx, b).Close(); err != nil {
		return err
	}
	if !syncs {
		s.Logger.Warn("PostgreSQL runs with fsync off. Unless its storage makes up for that, a power cut there loses acknowledged evidence.")
	}

	version := 0
	if len(found) > 0 {
		if version, err = s.checkTables(ctx, conn, found); err != nil {
			return err
		}
	}
	switch version {
	case 0:
		err = s.create(ctx, conn)
	case 1:
		if err = s.upgrade(ctx, conn); err != nil {
			err = fmt.Errorf("upgrading from format version 1: %w", err)
		}
	default:
		err = checkPartitions(ctx, conn)
	}
	if err == nil {
		_, err = conn.Exec(ctx, `COMMIT`)
	}
	return err
}

func (s *Store) create(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, schema)
	if err == nil {
		_, err = conn.Exec(ctx, `INSERT INTO spanseal_state (version, key_id) VALUES ($1, $2)`, state.Version, s.KeyID)
	}
	return err
}

func (s *Store) checkTables(ctx context.Context, conn *pgx.Conn, found []string) (version int, err error) {
	if !slices.Contains(found, "spanseal_state") {
		return 0, missing("spanseal_state")
	}
	var keyID string
	if err := conn.QueryRow(ctx, identitySQL).Scan(&version, &keyID); errors.Is(err, pgx.ErrNoRows) {
		return 0, fmt.Errorf("the row of spanseal_state is missing; %s", restoreHint)
	} else if err != nil {
		return 0, err
	}
	if err := state.CheckIdentity(version, keyID, s.KeyID); err != nil {
		return 0, err
	}
	for _, table := range tables[version] {
		if !slices.Contains(found, table) {
			return 0, missing(table)
		}
	}
	return version, nil
}

// checkPartitions reads pg_class as a table, so that it sees one moment of both.
func checkPartitions(ctx context.Context, conn *pgx.Conn) error {
	var lost *string
	var shards int
	err := conn.QueryRow(ctx, `SELECT min(name), (SELECT count(*) FROM spanseal_shards) FROM spanseal_partitions, concat('spanseal_', kind, '_', expires) name
		WHERE NOT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relname = name AND nspname = ANY (current_schemas(false)))`).Scan(&lost, &shards)
	switch {
	case lost != nil:
		return missing(*lost)
	case err == nil && shards != state.MaxShards:
		return fmt.Errorf("rows of spanseal_shards are missing; %s", restoreHint)
	default:
		return err
	}
}

func missing(table string) error {
	return fmt.Errorf("the table %s is missing; %s", table, restoreHint)
}
