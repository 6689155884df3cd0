//go:build integration

package query_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func TestFollowerFollowsReplicasUnderAReadersRole(t *testing.T) {
	server := testserver.StartS3(t)
	bucket := server.NewBucket(false)
	s := ledgertest.NewInBucket(t, bucket, blob.LockModeNone)
	s.Now = time.Now().Add(-time.Hour)
	s.Write(t, ledgertest.Events(0, 2)...)
	s.Now = time.Now()
	first := s.Start(t)
	for n := 2; n < 50; n++ {
		require.NoError(t, first.Append(t.Context(), ledgertest.Events(n, 1), time.Time{}))
	}

	server.Allow("s3:GetObject", "s3:ListBucket")
	relay := server.Relay()
	reader, err := s3.Open(t.Context(), s3.Location{Bucket: bucket, Prefix: "ledger"}, blob.LockModeNone)
	require.NoError(t, err)
	f := followAt(s, reader)
	assert.ElementsMatch(t, eventIDs(0, 50), f.news(t))

	second := s.Start(t)
	require.NoError(t, second.Append(t.Context(), ledgertest.Events(50, 2), time.Time{}))
	require.NoError(t, first.Append(t.Context(), ledgertest.Events(52, 2), time.Time{}))
	assert.ElementsMatch(t, eventIDs(50, 4), f.news(t))

	f.restart()
	assert.Empty(t, f.news(t))
	assert.Equal(t, 3, relay.Count(func() { _, err = f.Round(t.Context()) }), "a listing, and a read for each chain that has a writer")
	require.NoError(t, err)

	server.Kill()
	_, err = f.Round(t.Context())
	require.Error(t, err)
	server.Start()
	erasure := erase(t, s, eventIDs(3, 1)...)
	assert.Equal(t, erasure, f.news(t))

	late := followAt(s, reader)
	late.SkipOld = true
	assert.Empty(t, late.news(t))
	require.NoError(t, first.Append(t.Context(), ledgertest.Events(54, 1), time.Time{}))
	assert.Equal(t, eventIDs(54, 1), late.news(t))
}
