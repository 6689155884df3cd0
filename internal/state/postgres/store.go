// Package postgres keeps the engine's state in PostgreSQL, where any number of
// replicas share it. The tables are in schema.sql.
//
// Each transaction is one round trip, so a replica that hangs seldom holds a
// lock, and nothing belongs to a session, so a pooler may stand in between.
// Safety rests on locks and never on clocks: a commit locks its lease's row in
// spanseal_replicas, and shards are free only once that row has gone.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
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

const reconnectPause = 250 * time.Millisecond

// timing is what tests shorten.
type timing struct {
	// beat is the time between renewals of a lease, and term how long one lasts.
	beat, term time.Duration
	// patience is how long a holder may make no call, a replica may be silent
	// inside a transaction, and Open waits for the server.
	patience time.Duration
	// rotation is the least time for which a segment of the log is written.
	rotation time.Duration
}

var defaultTiming = timing{beat: 500 * time.Millisecond, term: 5 * time.Second, patience: 30 * time.Second, rotation: 5 * time.Second}

// Settings is what Open needs.
type Settings struct {
	// DSN is a connection string in either of libpq's forms.
	DSN string
	// KeyID names the fingerprint key. State written under one key is useless under another.
	KeyID   string
	Upgrade state.Upgrade
	// Logger may be nil.
	Logger *zap.Logger

	timing timing
}

// Store is one replica's state.Store in a PostgreSQL database.
type Store struct {
	Settings
	pool     *pgxpool.Pool
	database string // its name, for errors
	replica  int64

	appends chan *request
	backlog backlogCache
	// longestSearch belongs to the holder of the lease.
	longestSearch time.Duration

	life    context.Context //nolint:containedctx // it bounds the goroutines, and ends with Close
	stop    context.CancelFunc
	running sync.WaitGroup
}

var _ state.Store = (*Store)(nil)

// Open connects to the state, and creates or upgrades its tables if need be.
func Open(ctx context.Context, settings Settings) (*Store, error) {
	config, err := parseDSN(settings.DSN)
	if err != nil {
		return nil, err
	}
	settings.Logger = cmp.Or(settings.Logger, zap.NewNop())
	settings.timing = cmp.Or(settings.timing, defaultTiming)
	s := &Store{
		Settings: settings,
		database: cmp.Or(config.ConnConfig.Database, config.ConnConfig.User),
		replica:  rand.Int64(),
		appends:  make(chan *request),
	}
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if s.pool, err = pgxpool.NewWithConfig(s.life, config); err != nil {
		s.stop()
		return nil, s.describe(err)
	}
	// A frozen replica may stand in the way of an upgrade too.
	s.running.Go(func() { every(s.life, s.timing.patience/4, s.evict) })
	if err := s.awaitAndPrepare(ctx); err != nil {
		s.disconnect()
		return nil, s.describe(err)
	}
	s.running.Go(s.writeLog)
	s.running.Go(func() { every(s.life, s.timing.rotation, s.rewritePurged) })
	return s, nil
}

// awaitAndPrepare bears with a server that is starting or restarting.
func (s *Store) awaitAndPrepare(ctx context.Context) error {
	deadline := time.After(s.timing.patience)
	for first := true; ; first = false {
		err := s.prepare(ctx)
		if !unavailable(err) {
			return err
		}
		if first {
			s.Logger.Warn("Waiting for PostgreSQL", zap.Error(s.describe(err)))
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

// Shards implements state.Store.
func (*Store) Shards() int { return state.MaxShards }

// Close implements state.Store.
func (s *Store) Close() error {
	s.leave(`DELETE FROM spanseal_replicas WHERE id = $1`, s.replica)
	s.disconnect()
	return nil
}

// leave tells the others what they would otherwise find out when a term has passed.
func (s *Store) leave(sql string, id int64) {
	ctx, cancel := context.WithTimeout(s.life, s.timing.term/2)
	defer cancel()
	_ = s.transact(ctx, func(b *pgx.Batch) { b.Queue(sql, id) })
}

func (s *Store) disconnect() {
	s.stop()
	s.running.Wait()
	s.pool.Close()
}

func (s *Store) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("state in PostgreSQL database %q: %w", s.database, err)
}

// every does something until ctx ends, with a pause before each time.
func every(ctx context.Context, pause time.Duration, do func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			do(ctx)
		}
	}
}
