// Package statetest holds a state.Store to its contract.
package statetest

import (
	"crypto/sha256"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// KeyID is the fingerprint key's id in all tests and samples.
	KeyID = "key-1"
	// Plenty is a limit that no test reaches.
	Plenty = 1 << 30

	patience = time.Minute
	tick     = 10 * time.Millisecond
)

// Opener opens the same state each time.
type Opener func(keyID string) (state.Store, error)

// Run tests a store. Fresh returns the Opener of a new, empty state.
func Run(t *testing.T, fresh func(*testing.T) Opener) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			s := &subject{T: t, opener: fresh(t)}
			s.open()
			defer s.close()
			test(s)
		})
	}
}

// Key returns the nth key. Consecutive keys are in different shards.
func Key(n int) state.Key {
	sum := sha256.Sum256([]byte(strconv.Itoa(n)))
	sum[0] = byte(n % state.MaxShards)
	return state.Key(sum[:16])
}

// At returns a time so many seconds after that from which all tests count.
func At(seconds int) time.Time { return time.Unix(1_800_000_000+int64(seconds), 0) }

// Row returns a row with the nth key.
func Row(n, expires int, value string) state.Row {
	return state.Row{Key: Key(n), Expires: At(expires).Unix(), Value: []byte(value)}
}

// Link returns a link between two numbered keys.
func Link(from, to, expires int) state.Link {
	return state.Link{Key: Key(from), To: Key(to), Expires: At(expires).Unix()}
}

// Entry returns an entry of one fact, for the shard of the nth key.
func Entry(store state.Store, n int, data string) state.Entry {
	return state.Entry{Shard: Key(n).Shard(store.Shards()), Arrived: At(n), Facts: 1, Data: []byte(data)}
}

// Read returns the data of all the entries that a lease has not read.
func Read(t *testing.T, lease state.Lease) (data []string) {
	t.Helper()
	for more := true; more; {
		var entries []state.Entry
		var err error
		entries, more, err = lease.Read(t.Context(), Plenty)
		require.NoError(t, err)
		for _, entry := range entries {
			data = append(data, string(entry.Data))
		}
	}
	return data
}

// Values returns the rows of numbered keys, and "" for each that has none.
func Values(t *testing.T, lease state.Lease, numbers ...int) (values []string) {
	t.Helper()
	found, err := lease.Rows(t.Context(), keys(numbers...), Plenty)
	require.NoError(t, err)
	for _, value := range found {
		require.True(t, value == nil || len(value) > 0, "an empty value must read as nil")
		values = append(values, string(value))
	}
	return values
}

// Deliver empties a lease's outbox, and returns the bodies.
func Deliver(t *testing.T, lease state.Lease) (bodies []string) {
	t.Helper()
	for found := true; found; {
		var err error
		found, err = lease.Deliver(t.Context(), func(batch state.Batch) error {
			bodies = append(bodies, string(batch.Body))
			return nil
		})
		require.NoError(t, err)
	}
	return bodies
}

func keys(numbers ...int) (keys []state.Key) {
	for _, n := range numbers {
		keys = append(keys, Key(n))
	}
	return keys
}

// subject is a store and a lease on all its shards.
type subject struct {
	*testing.T
	opener Opener
	store  state.Store
	lease  state.Lease
}

func (s *subject) open() {
	store, err := s.opener(KeyID)
	require.NoError(s, err)
	s.store = store
	s.leaseAgain()
}

func (s *subject) leaseAgain() {
	if s.lease != nil {
		s.lease.Close()
		s.lease = nil
	}
	lease, err := s.store.Lease(s.Context())
	require.NoError(s, err)
	s.lease = lease
	require.Len(s, lease.Checkpoints(), s.store.Shards(), "a lone replica holds every shard")
}

func (s *subject) close() {
	if s.lease != nil {
		s.lease.Close()
	}
	if s.store != nil {
		require.NoError(s, s.store.Close())
	}
	s.store, s.lease = nil, nil
}

func (s *subject) restart() {
	s.close()
	s.open()
}

// append adds entries to one shard, in which their order is fixed.
func (s *subject) append(data ...string) {
	s.Helper()
	var entries []state.Entry
	for _, d := range data {
		entries = append(entries, Entry(s.store, 1, d))
	}
	require.NoError(s, s.store.Append(s.Context(), entries))
}

func (s *subject) commit(changes state.Changes) {
	s.Helper()
	require.NoError(s, s.lease.Commit(s.Context(), &changes))
}

func (s *subject) put(rows ...state.Row) {
	s.Helper()
	s.commit(state.Changes{Rows: rows})
}

func (s *subject) read() []string { return Read(s.T, s.lease) }

func (s *subject) values(numbers ...int) []string { return Values(s.T, s.lease, numbers...) }

func (s *subject) links(n, limit int) []state.Key {
	s.Helper()
	links, err := s.lease.Links(s.Context(), keys(n), limit)
	require.NoError(s, err)
	require.Len(s, links, 1)
	return links[0]
}

// await stays on the test's goroutine, to which the lease belongs.
func (s *subject) await(what string, condition func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(tick) {
		require.True(s, time.Now().Before(deadline), "waiting until %s", what)
	}
}

// expire goes on until the condition holds.
func (s *subject) expire(horizon int, condition func() bool) {
	s.Helper()
	s.await("it has expired", func() bool {
		require.NoError(s, s.lease.Expire(s.Context(), At(horizon)))
		return condition()
	})
}
