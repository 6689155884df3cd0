//go:build integration

package writer_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// bucketSite is a ledger in a bucket of its own.
type bucketSite struct {
	*ledgertest.Site
	t      *testing.T
	ledger *ledger.Ledger
}

func newBucketSite(t *testing.T, server *testserver.S3) bucketSite {
	site := ledgertest.NewInBucket(t, server.NewBucket(true), blob.LockModeCompliance)
	return bucketSite{site, t, &ledger.Ledger{Backend: site.Settings.Ledger}}
}

// appendEach writes the events in batches of the given size.
func (s bucketSite) appendEach(w *writer.Writer, size int, events []record.Event) {
	for i := 0; i < len(events); i += size {
		require.NoError(s.t, w.Append(s.t.Context(), events[i:min(i+size, len(events))], s.Now.Add(-time.Hour)))
	}
}

func (s bucketSite) requireValid(records int) *verify.Report {
	report, err := verify.Ledger(s.t.Context(), s.Ledger, verify.Settings{Registry: s.Registry, Anchors: s.Anchors})
	require.NoError(s.t, err)
	require.Equal(s.t, verify.StatusValid, report.Status, "%+v", report)
	require.EqualValues(s.t, records, report.Records)
	return report
}

func (s bucketSite) find(id string) (found []ledger.Entry) {
	for entry, err := range s.ledger.Find(s.t.Context(), id) {
		require.NoError(s.t, err)
		found = append(found, entry)
	}
	return found
}

func (s bucketSite) onlyChain() ledger.Chain {
	chains, err := s.ledger.Chains(s.t.Context())
	require.NoError(s.t, err)
	require.Len(s.t, chains, 1)
	return chains[0]
}

func TestBucketCostsDoNotGrowWithItsObjects(t *testing.T) {
	server, ctx := testserver.StartS3(t), t.Context()
	relay := server.Relay()
	s := newBucketSite(t, server)
	s.Settings.SegmentBytes = 12 << 10
	events := ledgertest.Events(0, 400)
	w := s.Start(t)
	s.appendEach(w, 1, events[:399])
	assert.LessOrEqual(t, relay.Count(func() { s.appendEach(w, 1, events[398:]) }), 4, "a repeat and a new event")
	require.NoError(t, w.Close(ctx))
	chain := s.onlyChain()
	require.Greater(t, len(chain.Segments), 64)

	assert.Less(t, relay.Count(func() { assert.Empty(t, s.find("absent")) }), 10)
	assert.Less(t, relay.Count(func() {
		found := s.find(events[390].EventID)
		require.Len(t, found, 1)
		assert.EqualValues(t, 390, found[0].Sequence)
	}), 10+2*(len(chain.Segments)-64))
	assert.Less(t, relay.Count(func() { s.Start(t) }), 25, "a replica starts")

	last, err := ledger.Latest(ctx, s.Settings.Anchors, chain.ID)
	require.NoError(t, err)
	proof, err := s.ledger.Tree(chain).Prove(ctx, 123, last.Size)
	require.NoError(t, err)
	require.NoError(t, tlog.CheckRecord(proof, last.Size, last.Root, 123, ledger.Leaf(s.find(events[123].EventID)[0].Signed)))

	// Indexes are no evidence: with some gone, every record is still there.
	names, err := s.ledger.Backend.List(ctx, chain.ID+"/index")
	require.NoError(t, err)
	for _, i := range []int{0, 1, 7, 8, len(names) - 1} {
		require.NoError(t, s.Settings.Ledger.Remove(ctx, chain.ID+"/index/"+names[i]))
	}
	for _, i := range []int{0, 25, 399} {
		assert.Len(t, s.find(events[i].EventID), 1)
	}
	s.requireValid(len(events))
}

func TestBucketLatestCheckpointIsSearchedFor(t *testing.T) {
	server, ctx := testserver.StartS3(t), t.Context()
	relay := server.Relay()
	s := newBucketSite(t, server)
	s.Write(t)
	chain := s.onlyChain().ID
	last, err := ledger.Latest(ctx, s.Settings.Ledger, chain)
	require.NoError(t, err)
	for _, number := range []int{999, 1000, 1001, 300_000, 630_000} {
		note := []byte(strings.Replace(string(last.Note), "\n0\n", fmt.Sprintf("\n%d\n", number), 1))
		require.NoError(t, s.Settings.Ledger.Create(ctx, fmt.Sprintf("%s/checkpoints/%010d.notes", chain, number), note))
		assert.Less(t, relay.Count(func() {
			found, err := ledger.Latest(ctx, s.Settings.Ledger, chain)
			require.NoError(t, err)
			assert.EqualValues(t, number, found.Size)
		}), 25)
	}
}

func TestBucketSurvivesEachFailedPut(t *testing.T) {
	server := testserver.StartS3(t)
	relay := server.Relay()
	for _, landed := range []bool{false, true} {
		for failing, reached := int64(1), true; reached; failing++ {
			s := newBucketSite(t, server)
			s.Settings.SegmentBytes = 5 << 10
			w := s.Start(t)
			var puts atomic.Int64
			relay.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Method != http.MethodPut || puts.Add(1) != failing {
					server.ServeHTTP(w, r)
					return
				}
				if landed {
					server.ServeHTTP(httptest.NewRecorder(), r)
				}
				w.WriteHeader(http.StatusForbidden) // which the SDK does not retry
			}))
			twice := func(step func() error) {
				if step() != nil {
					require.NoError(t, step(), "put %d, landed: %v", failing, landed)
				}
			}
			events := ledgertest.Events(0, 4)
			twice(func() error { return w.Append(t.Context(), events[:1], time.Time{}) })
			twice(func() error { return w.Append(t.Context(), events[1:], time.Time{}) })
			twice(func() error { return w.Checkpoint(t.Context()) })
			relay.Intercept.Store(nil)
			reached = puts.Load() >= failing
			assert.EqualValues(t, 4, s.requireValid(4).Chains[0].Anchored)
			assert.Len(t, s.find(events[1].EventID), 1)
		}
	}
}

func TestBucketAdoptsADeadReplicasTail(t *testing.T) {
	server, ctx := testserver.StartS3(t), t.Context()
	s := newBucketSite(t, server)
	events := ledgertest.Events(0, 12)
	silent := s.Start(t)
	s.appendEach(silent, 2, events[:6])
	chain := s.onlyChain().ID
	reach := func(records int) int64 {
		for _, report := range s.requireValid(records).Chains {
			if report.ID == chain {
				return report.Anchored
			}
		}
		return -1
	}
	other := s.Start(t)
	adopt := func(after time.Duration) []string {
		s.Now = s.Now.Add(after)
		adopted, err := other.Adopt(ctx)
		require.NoError(t, err)
		return adopted
	}
	assert.Empty(t, adopt(time.Minute))
	assert.Zero(t, reach(6))
	assert.Equal(t, []string{chain}, adopt(30*24*time.Hour))
	assert.EqualValues(t, 6, reach(6))
	assert.Empty(t, adopt(2*time.Hour))

	// It was only cut off from the bucket, and goes on as if nothing had happened.
	s.appendEach(silent, 2, events[4:])
	require.NoError(t, silent.Close(ctx))
	assert.EqualValues(t, 12, reach(12))
	for _, e := range events {
		assert.Len(t, s.find(e.EventID), 1)
	}
}

func TestBucketAndDirectoryCopiesVerify(t *testing.T) {
	server, ctx := testserver.StartS3(t), t.Context()
	t.Run("down", func(t *testing.T) {
		s := newBucketSite(t, server)
		w := s.Start(t)
		s.appendEach(w, 3, ledgertest.Events(0, 10))
		require.NoError(t, w.Close(ctx))
		s.Ledger = t.TempDir()
		s.download(s.Settings.Ledger, s.Ledger)
		s.requireValid(10)
	})
	t.Run("up", func(t *testing.T) {
		local, s := ledgertest.New(t, t.TempDir()), newBucketSite(t, server)
		local.Settings.SegmentBytes = 10 << 10
		local.Write(t, ledgertest.Events(0, 10)...)
		s.upload(local.Ledger, s.Settings.Ledger)
		s.Registry, s.Anchors = local.Registry, local.Anchors
		s.requireValid(10)
	})
}

var updateSample = flag.Bool("update-bucket", false, "write testdata/bucket again")

// The sample is a bucket of this format's first version, as files.
func TestBucketSample(t *testing.T) {
	const sample = "../testdata/bucket"
	server := testserver.StartS3(t)
	relay, events := server.Relay(), ledgertest.Events(3, 4)
	if s := newBucketSite(t, server); *updateSample {
		s.Settings.SegmentBytes = 5 << 10
		w := s.Start(t)
		s.appendEach(w, 1, events)
		require.NoError(t, w.Close(t.Context()))
		require.NoError(t, os.RemoveAll(sample))
		s.download(s.Settings.Ledger, sample+"/ledger")
		s.download(s.Settings.Anchors, sample+"/anchors")
		require.NoError(t, os.Rename(filepath.Join(s.Keys, keys.RegistryFile), filepath.Join(sample, keys.RegistryFile)))
	}
	s := newBucketSite(t, server)
	s.upload(sample+"/ledger", s.Settings.Ledger)
	s.upload(sample+"/anchors", s.Settings.Anchors)
	var err error
	s.Registry, err = keys.LoadRegistry(filepath.Join(sample, keys.RegistryFile))
	require.NoError(t, err)
	s.requireValid(4)
	assert.Len(t, s.find(events[3].EventID), 1)
	assert.LessOrEqual(t, relay.Count(func() { s.find("absent") }), 5, "three listings, and the volume")
}

func (s bucketSite) download(from blob.Reader, dir string) {
	for object, err := range ledger.Objects(s.t.Context(), from, "") {
		require.NoError(s.t, err)
		data, err := from.Read(s.t.Context(), object.Name, 0, 1<<20)
		require.NoError(s.t, err)
		require.NoError(s.t, os.MkdirAll(filepath.Dir(filepath.Join(dir, object.Name)), 0o700))
		require.NoError(s.t, os.WriteFile(filepath.Join(dir, object.Name), data, 0o600))
	}
}

func (s bucketSite) upload(dir string, to blob.Store) {
	require.NoError(s.t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		require.NoError(s.t, err)
		return to.Create(s.t.Context(), strings.TrimPrefix(path, dir+"/"), data)
	}))
}
