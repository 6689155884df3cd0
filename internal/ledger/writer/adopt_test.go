//go:build integration

package writer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/internal/testutil/timestamptest"
	"github.com/spanseal/spanseal/internal/timestamp"
)

func TestBucketTimestampsTheEndOfEveryChain(t *testing.T) {
	server, ctx, tsa := testserver.StartS3(t), t.Context(), timestamptest.New(t, time.Now)
	requireStamped := func(s bucketSite, chain string, size int64) {
		for _, place := range []blob.Store{s.Settings.Ledger, s.Settings.Anchors} {
			found, err := ledger.ReadStamp(ctx, place, chain, size)
			require.NoError(s.t, err)
			_, err = timestamp.Check(found.Response, []byte(found.Note), tsa.Roots)
			require.NoError(s.t, err)
		}
	}
	for name, end := range map[string]func(*writer.Writer) error{
		"killed before a checkpoint":  (*writer.Writer).Abandon,
		"killed after one":            func(w *writer.Writer) error { return w.Checkpoint(ctx) },
		"stopped without a timestamp": func(w *writer.Writer) error { return w.Close(ctx) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newBucketSite(t, server)
			w := s.Start(t)
			stamper, chain := w.Stamper(tsa.Authority), s.onlyChain().ID
			for size := range 3 {
				require.NoError(t, stamper.Stamp(ctx))
				if size > 0 {
					requireStamped(s, chain, int64(size))
					require.NoError(t, stamper.Stamp(ctx))
				}
				if s.appendEach(w, 1, ledgertest.Events(size, 1)); size < 2 {
					require.NoError(t, w.Checkpoint(ctx))
				}
			}
			require.NoError(t, end(w))

			other := s.Start(t)
			stamper, s.Now = other.Stamper(tsa.Authority), s.Now.Add(3*time.Minute)
			_, err := other.Adopt(ctx)
			require.NoError(t, err)
			require.NoError(t, stamper.Stamp(ctx))
			requireStamped(s, chain, 3)
			s.requireValid(3)
		})
	}
}

func TestBucketAdoptsEveryChainOfAWatchedReplica(t *testing.T) {
	server, ctx := testserver.StartS3(t), t.Context()
	relay := server.Relay()
	s := newBucketSite(t, server)
	s.Settings.Classes = []string{"long"}
	watched, other := s.Start(t), s.Start(t)
	events := ledgertest.Events(0, 5)
	events[0].Scope.RetentionClass, events[2].Scope.RetentionClass = "long", "long"
	adopt := func(after time.Duration) []string {
		s.Now = s.Now.Add(after)
		adopted, err := other.Adopt(ctx)
		require.NoError(t, err)
		return adopted
	}
	s.appendEach(watched, 2, events[:2])
	for minute := range 20 {
		require.NoError(t, watched.Checkpoint(ctx))
		if s.Now = s.Now.Add(time.Minute); minute < 4 || minute == 19 {
			require.Empty(t, adopt(0))
		}
	}
	s.appendEach(watched, 2, events[2:4])
	assert.Len(t, adopt(time.Minute), 2)
	assert.LessOrEqual(t, relay.Count(func() { assert.Empty(t, adopt(time.Hour)) }), 2+2*2, "two listings, and two reads a chain")

	// It was only cut off, writes once more, and dies before a checkpoint.
	s.appendEach(watched, 1, events[4:])
	assert.Len(t, adopt(time.Hour), 1)
	var anchored int64
	for _, chain := range s.requireValid(5).Chains {
		anchored += chain.Anchored
	}
	assert.EqualValues(t, 5, anchored)
}
