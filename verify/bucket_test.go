//go:build integration

package verify_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	bucket "github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/verify"
)

// bucketSite is a ledger in a bucket, and an administrator's ways to damage it.
type bucketSite struct {
	*ledgertest.Site
	t      *testing.T
	server *testserver.S3
	bucket string
	// chain has three objects of two records each. Another chain has one record.
	chain string
}

const secondObject = "/00000000000000000002.jsonl.zst"

func newBucketSite(t *testing.T, server *testserver.S3) *bucketSite {
	s := &bucketSite{t: t, server: server, bucket: server.NewBucket(true)}
	s.Site = ledgertest.NewInBucket(t, s.bucket, blob.LockModeCompliance)
	w := s.Start(t)
	for events := range slices.Chunk(ledgertest.Events(0, 6), 2) {
		require.NoError(t, w.Append(t.Context(), events, time.Time{}))
	}
	require.NoError(t, w.Close(t.Context()))
	ids, err := ledger.ChainIDs(t.Context(), s.Settings.Ledger)
	require.NoError(t, err)
	s.chain = ids[0]
	s.Write(t, ledgertest.Events(6, 1)...)
	return s
}

func (s *bucketSite) hide(key string) {
	_, err := s.server.Client.DeleteObject(s.t.Context(), &s3.DeleteObjectInput{Bucket: &s.bucket, Key: &key})
	require.NoError(s.t, err)
}

// copyOver puts the content of the second object under a key.
func (s *bucketSite) copyOver(key string) {
	data, err := s.Settings.Ledger.Read(s.t.Context(), s.chain+secondObject, 0, 1<<20)
	require.NoError(s.t, err)
	_, err = s.server.Client.PutObject(s.t.Context(), &s3.PutObjectInput{Bucket: &s.bucket, Key: &key, Body: bytes.NewReader(data)})
	require.NoError(s.t, err)
}

func (s *bucketSite) eachOfChain(do func(name string)) {
	for object, err := range ledger.Objects(s.t.Context(), s.Settings.Ledger, "") {
		require.NoError(s.t, err)
		if strings.HasPrefix(object.Name, s.chain) {
			do(object.Name)
		}
	}
}

func (s *bucketSite) destroy(name string) {
	require.NoError(s.t, s.Settings.Ledger.Remove(s.t.Context(), name))
}

func (s *bucketSite) verify() *verify.Report {
	report, err := verify.Ledger(s.t.Context(), s.Ledger, verify.Settings{Registry: s.Registry, Anchors: s.Anchors})
	require.NoError(s.t, err)
	return report
}

var bucketDamage = map[string]struct {
	do   func(*bucketSite)
	code verify.Code
}{
	"a delete marker":            {func(s *bucketSite) { s.hide("ledger/" + s.chain + secondObject) }, verify.CodeObjectDeleted},
	"the same bytes again":       {func(s *bucketSite) { s.copyOver("ledger/" + s.chain + secondObject) }, verify.CodeObjectReplaced},
	"a newer version":            {func(s *bucketSite) { s.copyOver("ledger/" + s.chain + "/00000000000000000000.jsonl.zst") }, verify.CodeObjectReplaced},
	"a hidden anchor":            {func(s *bucketSite) { s.hide("anchors/" + s.chain + "/checkpoints/0000000002.notes") }, verify.CodeObjectDeleted},
	"an object between two":      {func(s *bucketSite) { s.copyOver("ledger/" + s.chain + "/00000000000000000003.jsonl.zst") }, verify.CodeChainBroken},
	"records outside of a chain": {func(s *bucketSite) { s.copyOver("ledger/" + s.chain + "/index/more.jsonl.zst") }, verify.CodeUnexpectedFile},
	"a destroyed object":         {func(s *bucketSite) { s.destroy(s.chain + secondObject) }, verify.CodeChainBroken},
	"a destroyed chain":          {func(s *bucketSite) { s.eachOfChain(s.destroy) }, verify.CodeAnchorMismatch},
	"a hidden chain, and no anchors": {func(s *bucketSite) {
		s.Anchors = ""
		s.eachOfChain(func(name string) { s.hide("ledger/" + name) })
	}, verify.CodeObjectDeleted},
}

func TestBucketDamage(t *testing.T) {
	server := testserver.StartS3(t)
	for name, damage := range bucketDamage {
		t.Run(name, func(t *testing.T) {
			s := newBucketSite(t, server)
			w := newWatcher(t, s.Site)
			damage.do(s)
			for _, report := range []*verify.Report{s.verify(), w.next().Report} {
				assert.True(t, hasCode(report, damage.code), "%+v", report.Failures)
			}
		})
	}
}

func TestBucketAmendmentBeforeItsParent(t *testing.T) {
	s := newBucketSite(t, testserver.StartS3(t))
	events := ledgertest.Events(10, 4)
	events[1].Correlation.ParentEventID, events[3].Correlation.ParentEventID = events[0].EventID, events[2].EventID

	s.Now = time.Now()
	s.Write(t, events[1])
	assert.Equal(t, verify.StatusNotPerformed, s.verify().Status)
	s.Write(t, events[0])
	assert.Equal(t, verify.StatusValid, s.verify().Status)

	s.Now = s.Now.Add(-time.Hour)
	s.Write(t, events[3])
	assert.True(t, hasCode(s.verify(), verify.CodeParentMissing))
}

func TestBucketWatch(t *testing.T) {
	server := testserver.StartS3(t)
	for name, now := range map[string]time.Time{"live chains": time.Now(), "quiet chains": time.Now().Add(-time.Hour)} {
		t.Run(name, func(t *testing.T) {
			s := newBucketSite(t, server)
			s.Now, s.Settings.SegmentBytes = now, 17<<10
			followsAWriter(t, s.Site)
		})
	}
}

func TestBucketHoldsOutlastAForgedRelease(t *testing.T) {
	s := site{newBucketSite(t, testserver.StartS3(t)).Site, t}
	retention.Protect(&s.Settings, nil)
	s.hold(ledger.Filter{})
	thief := s.thief()
	s.rotate()
	w, b := s.Start(t), s.Settings.Ledger.(*bucket.Bucket)
	// storesHeld stores a record, and reports whether its object got a legal hold.
	storesHeld := func(n int) bool {
		before := map[string]bool{}
		for object, err := range ledger.Objects(t.Context(), b, "") {
			require.NoError(t, err)
			before[object.Name] = true
		}
		require.NoError(t, w.Append(t.Context(), ledgertest.Events(n, 1), time.Time{}))
		for history, err := range b.Histories(t.Context(), ledger.ClassDefault, "") {
			require.NoError(t, err)
			if name := history[0].Name; ledger.HoldsRecords(name) && !before[name] {
				lock, err := b.LockOf(t.Context(), history[0])
				require.NoError(t, err)
				return lock.Hold
			}
		}
		require.FailNow(t, "no new object")
		return false
	}
	require.True(t, storesHeld(20))

	s.Now = s.Now.Add(time.Minute)
	stolen := s.Now
	thief.Now = stolen
	thief.release(ledger.Filter{})
	require.False(t, storesHeld(21), "nobody knows of the theft yet")
	s.revoke(0, verify.Revocation{Before: stolen})
	assert.True(t, storesHeld(22))
}

func TestBucketOfTheSameNameOnAnotherServerCanHoldAnchors(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	var places []string
	for _, backend := range []*blob.Store{&s.Settings.Ledger, &s.Settings.Anchors} {
		server := testserver.StartS3(t)
		_, err := server.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("audit")})
		require.NoError(t, err)
		places = append(places, "s3://audit?endpoint="+server.Env()["AWS_ENDPOINT_URL"])
		*backend, err = ledger.Locate(t.Context(), places[len(places)-1])
		require.NoError(t, err)
	}
	s.Write(t, ledgertest.Events(0, 2)...)
	s.Ledger, s.Anchors = places[0], places[1]
	assert.Equal(t, verify.StatusValid, site{s, t}.verify().Status)
}
