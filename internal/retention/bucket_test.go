//go:build integration

package retention_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/record"
)

// bucketSite is a ledger in a bucket with Object Lock. Its clock stands a year
// back, so the locks of the class "short" have ended and those of "long" have not.
type bucketSite struct {
	site
	bucket *s3.Bucket
}

func newBucketSite(t *testing.T, server *testserver.S3) bucketSite {
	s := site{ledgertest.NewInBucket(t, server.NewBucket(true), blob.LockModeCompliance), t}
	s.Now, s.Settings.SegmentBytes, s.Settings.Classes = time.Now().AddDate(-1, 0, 0), 17<<10, []string{"long", "short"}
	retention.Protect(&s.Settings, classes)
	return bucketSite{s, s.Settings.Ledger.(*s3.Bucket)}
}

// start writes the events, two to an object, and leaves the writer running.
func (s bucketSite) start(events []record.Event) *writer.Writer {
	w := s.Start(s.t)
	for pair := range slices.Chunk(events, 2) {
		require.NoError(s.t, w.Append(s.t.Context(), pair, time.Time{}))
	}
	return w
}

func (s bucketSite) versions() (all []blob.Version) {
	for history, err := range s.bucket.Histories(s.t.Context(), "", "") {
		require.NoError(s.t, err)
		all = append(all, history...)
	}
	return all
}

// copies returns every version of every object that has an event's content.
func (s bucketSite) copies(e record.Event) []blob.Version {
	return slices.DeleteFunc(s.versions(), func(v blob.Version) bool {
		if !ledger.HoldsRecords(v.Name) {
			return true
		}
		data, err := s.bucket.ReadVersion(s.t.Context(), v, 1<<20)
		require.NoError(s.t, err)
		data, err = zstd.DecodeTo(nil, data)
		require.NoError(s.t, err)
		return !strings.Contains(string(data), `"`+e.Correlation.ExecutionID+`"`)
	})
}

func (s bucketSite) lockOf(v blob.Version) blob.Lock {
	lock, err := s.bucket.LockOf(s.t.Context(), v)
	require.NoError(s.t, err)
	return lock
}

func (s bucketSite) held(events ...record.Event) (held []bool) {
	for _, e := range events {
		held = append(held, s.lockOf(s.copies(e)[0]).Hold)
	}
	return held
}

// requireGone checks that no version has the event, and that no index counts it.
func (s bucketSite) requireGone(e record.Event, left int64) {
	s.t.Helper()
	require.Empty(s.t, s.copies(e))
	require.Empty(s.t, s.valid().Notes)
	l := &ledger.Ledger{Backend: s.bucket}
	chains, err := l.Chains(s.t.Context())
	require.NoError(s.t, err)
	var indexed int64
	for _, chain := range chains {
		for _, segment := range chain.Segments {
			if summary, _ := l.Summary(s.t.Context(), segment); ledger.ClassOf(chain.ID) != ledger.ClassLedger {
				indexed += summary.Records
			}
		}
	}
	require.Equal(s.t, left, indexed)
	for _, v := range s.versions() {
		require.True(s.t, v.Latest && !v.Deleted, v.Name)
	}
}

func TestBucketLocksForbidErasureUntilRetentionEnds(t *testing.T) {
	s := newBucketSite(t, testserver.StartS3(t))
	s.Write(t)
	s.publish(classes...)
	short, long := actions("short", 0, 8), actions("long", 10, 4)
	require.NoError(t, s.start(slices.Concat(short, long)).Close(t.Context()))
	until := s.Now.AddDate(10, 0, 0)
	for _, v := range s.versions() {
		if lock := s.lockOf(v); strings.HasPrefix(v.Name, "l") && strings.Contains(v.Name, "/") && !strings.Contains(v.Name, "/index/") {
			assert.WithinDuration(t, until, lock.Until, time.Second, v.Name)
			assert.Equal(t, blob.LockModeCompliance, lock.Mode)
		} else {
			assert.Zero(t, lock, v.Name)
		}
	}

	before := s.versions()
	_, err := s.try(s.erasing(byResource(short[3], long[3])))
	require.ErrorIs(t, err, blob.ErrLocked)
	assert.ErrorContains(t, err, "retained until "+until.UTC().Format(time.DateOnly))
	assert.Equal(t, before, s.versions())

	// To a prune whose clock is wrong, the bucket's own clock says no.
	s.Now = time.Now().AddDate(20, 0, 0)
	plan := s.run(s.pruning)
	assert.Equal(t, []int64{8, 4}, []int64{plan.Records, plan.Locked})
	s.requireGone(short[3], 4)
	assert.Equal(t, ids(long...), s.kept())
}

func TestBucketErasesFromTheRunOfALiveWriter(t *testing.T) {
	s := newBucketSite(t, testserver.StartS3(t))
	events := actions("default", 3, 12)
	s.Write(t, events[7]) // A takeover has left it in another chain too.
	w := s.start(events[:10])
	s.run(s.erasing(byResource(events[7])))
	require.NoError(t, w.Append(t.Context(), append(events[10:], events[7], amend(events[7], 99)), time.Time{}))
	require.NoError(t, w.Close(t.Context()))
	s.requireGone(events[7], 11)
}

func TestBucketErasureSurvivesAKillAtEachChange(t *testing.T) {
	server := testserver.StartS3(t)
	relay := server.Relay()
	for failing, reached := int64(1), true; reached; failing++ {
		t.Run(fmt.Sprint(failing), func(t *testing.T) {
			s, events := newBucketSite(t, server), actions("default", 3, 4)
			require.NoError(t, s.start(events).Close(t.Context()))
			var changes atomic.Int64
			relay.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Method != http.MethodGet && changes.Add(1) == failing {
					server.ServeHTTP(httptest.NewRecorder(), r)
				}
				if changes.Load() >= failing {
					w.WriteHeader(http.StatusForbidden)
				} else {
					server.ServeHTTP(w, r)
				}
			}))
			_, err := s.try(s.erasing(byResource(events[1])))
			relay.Intercept.Store(nil)
			reached = err != nil
			s.valid()
			s.run(s.erasing(byResource(events[1])))
			s.requireGone(events[1], 3)
		})
	}
}

func TestBucketHoldsBecomeLegalHolds(t *testing.T) {
	s := newBucketSite(t, testserver.StartS3(t))
	s.Write(t)
	s.publish(classes...)
	events := actions("default", 3, 10)
	events[5].Scope.LegalHold, s.Settings.SegmentBytes = new(true), 0
	w := s.start(events[:8])
	firsts := []record.Event{events[0], events[2], events[4], events[6]}
	assert.Equal(t, []bool{false, false, true, false}, s.held(firsts...))

	// A command knows neither the lock mode nor the classes, and still locks its admin record.
	command := s.Settings
	command.RetainUntil, command.Held = nil, nil
	var err error
	command.Ledger, err = ledger.Locate(t.Context(), s.Ledger)
	require.NoError(t, err)
	keeper, err := retention.Open(t.Context(), command, query.Finder)
	require.NoError(t, err)
	wide, _, err := keeper.Hold(t.Context(), byResource(events[0], events[2], events[4], events[9]), "case 7")
	require.NoError(t, err)
	for _, v := range s.versions() {
		if strings.HasPrefix(v.Name, "ledger-") && ledger.HoldsRecords(v.Name) {
			assert.Equal(t, blob.LockModeCompliance, s.lockOf(v).Mode, v.Name)
		}
	}
	s.hold(byResource(events[3]))
	require.NoError(t, w.Append(t.Context(), events[8:], time.Time{}))
	assert.Equal(t, []bool{true, true, true, false, true}, s.held(append(firsts, events[8])...))

	_, err = s.try(s.erasing(byResource(events[1])))
	require.ErrorContains(t, err, "legal hold", "it shares an object with a held record")
	s.run(s.erasing(byResource(events[6])))

	_, err = s.keeper().Release(t.Context(), ledger.Filter{IDs: []string{wide}}, "case closed")
	require.NoError(t, err)
	assert.Equal(t, []bool{false, true, true, false}, s.held(events[0], events[2], events[4], events[8]))
	s.run(s.erasing(byResource(events[1])))

	_, err = s.keeper().Release(t.Context(), ledger.Filter{IDs: ids(events[5])}, "set by mistake")
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false}, s.held(events[2], events[4]))
	assert.EqualValues(t, 1, s.run(s.erasing(byResource(events[5]))).Records)
}

func TestBucketReplicasStartTogether(t *testing.T) {
	s := newBucketSite(t, testserver.StartS3(t))
	var replicas sync.WaitGroup
	for i := range 6 {
		replicas.Go(func() {
			w, err := writer.Open(t.Context(), s.Settings)
			if !assert.NoError(t, err) {
				return
			}
			assert.NoError(t, w.Checkpoint(t.Context()))
			assert.Eventually(t, func() bool {
				keeper, err := retention.Open(t.Context(), s.Settings, query.Finder)
				return err == nil && keeper.Publish(t.Context(), classes) == nil
			}, time.Minute, 20*time.Millisecond)
			assert.NoError(t, w.Append(t.Context(), actions("long", i, 1), time.Time{}))
			assert.Eventually(t, func() bool { return w.Checkpoint(t.Context()) == nil }, time.Minute, 20*time.Millisecond)
			assert.NoError(t, w.Abandon())
		})
	}
	replicas.Wait()
	assert.EqualValues(t, 6+1, s.valid().Records, "the classes are recorded once")
}

func TestBucketRestoreRepeatsHoldsAndErasures(t *testing.T) {
	lost, events := newSite(t), actions("default", 3, 4)
	lost.Write(t, events...)
	lost.hold(byResource(events[0]))
	lost.run(lost.erasing(byResource(events[2])))

	s := newBucketSite(t, testserver.StartS3(t))
	s.Settings.SegmentBytes = 0
	require.NoError(t, s.start(events).Close(t.Context()))
	_, err := retention.Restore(t.Context(), s.Settings, query.Finder, lost.adminRecords())
	require.NoError(t, err)
	s.run(func(k *retention.Keeper) (*retention.Plan, error) { return k.PlanRestored(t.Context()) })
	assert.Equal(t, ids(events[0], events[1], events[3]), s.kept())
	assert.Equal(t, []bool{true, false}, s.held(events[0], events[3]))
}
