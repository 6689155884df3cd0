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

//go:embed migrations/1.sql
var version1 string

// migrations lead from each version of the format to the next, starting from an
// empty database. One that has been released is never changed.
var migrations = []string{version1}

// tables are all there, or none is.
var tables = []string{"spanseal_state", "spanseal_rows", "spanseal_alarms", "spanseal_tally", "spanseal_outbox"}

// lockSpace is the first half of the advisory locks' keys. The second is 0 for
// migrating, and the state's own table for sweeping.
const lockSpace = "1397772110" // "SPSN"

// migrate brings the tables to this build's version in one transaction.
// Replicas that start together take turns, and all but the first find it done.
func (s *Store) migrate(ctx context.Context) error {
	var syncs bool
	var found []string
	batch := s.newBatch(beginSQL)
	batch.Queue(`SELECT pg_advisory_xact_lock(` + lockSpace + `, 0)`)
	scanInto(batch.Queue(`SELECT current_setting('fsync')::boolean,
		ARRAY(SELECT relname::text FROM pg_class WHERE relname = ANY ($1::text[]) AND pg_table_is_visible(oid))`, tables), &syncs, &found)
	tx, err := s.start(ctx, batch)
	if err != nil {
		return err
	}
	defer tx.end(ctx)
	if !syncs {
		s.settings.Logger.Warn("PostgreSQL runs with fsync off. Unless its storage makes up for that, a power cut there loses acknowledged evidence.")
	}

	exists := len(found) > 0
	for _, table := range tables {
		if exists && !slices.Contains(found, table) {
			return fmt.Errorf("the table %s is missing; %s", table, restoreHint)
		}
	}
	version, keyID := 0, s.settings.KeyID
	if exists {
		batch = &pgx.Batch{}
		scanInto(batch.Queue(identitySQL), &version, &keyID)
		if err := tx.send(ctx, batch); errors.Is(err, pgx.ErrNoRows) {
			return fmt.Errorf("the row of spanseal_state is missing; %s", restoreHint)
		} else if err != nil {
			return err
		}
	}
	latest := len(s.settings.migrations)
	if err := state.CheckIdentity(max(version, latest), latest, keyID, s.settings.KeyID); err != nil || version == latest {
		return err
	}
	script := ""
	if exists {
		// Every transaction reads this table first, so those of an older release
		// end before the migration, or are refused after it.
		script = "LOCK TABLE spanseal_state;"
	}
	for _, migration := range s.settings.migrations[max(version, 0):] {
		script += migration
	}
	if _, err := tx.conn.Exec(ctx, script); err != nil {
		return fmt.Errorf("migrating from format version %d to %d: %w", version, latest, err)
	}
	batch = &pgx.Batch{}
	batch.Queue(`INSERT INTO spanseal_state (version, key_id) VALUES ($1, $2)
		ON CONFLICT (single) DO UPDATE SET version = excluded.version`, latest, keyID)
	return tx.commit(ctx, batch)
}
