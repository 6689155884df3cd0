// Package postgres keeps the processor's state in PostgreSQL, where any number of
// replicas share it. The tables are in migrations/.
//
// Each call is one transaction. A sweep holds an advisory lock and a delivery a
// row lock, so what a dead replica held is free as soon as its connection
// closes. A replica that hangs loses its connection, and can then commit nothing.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// defaultPatience is how long a replica may be silent inside a transaction,
	// and how long Open waits for the server.
	defaultPatience = 30 * time.Second
	reconnectPause  = 250 * time.Millisecond
)

// Settings is what Open needs.
type Settings struct {
	// DSN is a connection string in either of libpq's forms.
	DSN string
	// KeyID names the fingerprint key. State written under one key is useless under another.
	KeyID string
	// Logger may be nil.
	Logger *zap.Logger

	// Only tests set these.
	patience   time.Duration
	migrations []string
}

// Store is a state.Store in a PostgreSQL database.
type Store struct {
	settings Settings
	pool     *pgxpool.Pool
	database string // its name, for errors

	stop     context.CancelFunc
	evicting sync.WaitGroup
}

var _ state.Store = (*Store)(nil)

// Open connects to the state, and creates or migrates its tables if need be.
func Open(ctx context.Context, settings Settings) (*Store, error) {
	config, err := parseDSN(settings.DSN)
	if err != nil {
		return nil, err
	}
	settings.Logger = cmp.Or(settings.Logger, zap.NewNop())
	settings.patience = cmp.Or(settings.patience, defaultPatience)
	if settings.migrations == nil {
		settings.migrations = migrations
	}
	s := &Store{settings: settings, database: cmp.Or(config.ConnConfig.Database, config.ConnConfig.User)}
	var life context.Context
	life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if s.pool, err = pgxpool.NewWithConfig(life, config); err != nil {
		s.stop()
		return nil, s.describe(err)
	}
	s.evicting.Go(func() { s.evict(life) })
	if err := s.awaitAndMigrate(ctx); err != nil {
		return nil, errors.Join(s.describe(err), s.Close())
	}
	return s, nil
}

// awaitAndMigrate bears with a server that is starting or restarting.
func (s *Store) awaitAndMigrate(ctx context.Context) error {
	deadline := time.After(s.settings.patience)
	for first := true; ; first = false {
		err := s.migrate(ctx)
		if !unavailable(err) {
			return err
		}
		if first {
			s.settings.Logger.Warn("Waiting for PostgreSQL", zap.Error(s.describe(err)))
		}
		select {
		case <-ctx.Done():
			return err
		case <-deadline:
			return err
		case <-time.After(reconnectPause):
		}
	}
}

func unavailable(err error) bool {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(cause.Code, "57P") // shutting down, crashed or starting
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF)
}

// Keep implements state.Store.
func (s *Store) Keep(ctx context.Context, rows []state.Row, timers []state.Timer) error {
	batch := &pgx.Batch{}
	queueRows(batch, nil, rows)
	queueTimers(batch, timers)
	queueTally(batch, timers)
	return s.describe(s.write(ctx, batch))
}

// Sweep implements state.Store.
func (s *Store) Sweep(ctx context.Context, due state.Due, decide func([]state.Timer, state.Reader) (state.Changes, error)) (bool, error) {
	// This first look is all that an idle replica does.
	var found bool
	batch := s.newCheckedBatch()
	queueAnyDue(batch, due, &found)
	if err := s.ask(ctx, batch); err != nil || !found {
		return false, s.describe(err)
	}

	var locked bool
	batch = s.newCheckedBatch(beginSQL)
	scanInto(batch.Queue(`SELECT pg_try_advisory_xact_lock(`+lockSpace+`, 'spanseal_state'::regclass::oid::integer)`), &locked)
	tx, err := s.start(ctx, batch)
	if err != nil {
		return false, s.describe(err)
	}
	defer tx.end(ctx)
	if !locked {
		return false, nil
	}
	taken, err := takeTimers(ctx, tx, due)
	if err != nil || len(taken) == 0 {
		return false, s.describe(err)
	}
	changes, err := decide(taken, &reader{store: s, tx: tx})
	if err != nil {
		return false, err
	}

	batch = &pgx.Batch{}
	queueBatches(batch, changes.Outbox)
	queueTimers(batch, changes.Timers)
	queueRows(batch, changes.Delete, changes.Put)
	queueFold(batch, changes.Timers, taken)
	err = tx.commit(ctx, batch)
	return err == nil, s.describe(err)
}

// Close implements state.Store.
func (s *Store) Close() error {
	s.stop()
	s.evicting.Wait()
	s.pool.Close()
	return nil
}

func (s *Store) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("state in PostgreSQL database %q: %w", s.database, err)
}
