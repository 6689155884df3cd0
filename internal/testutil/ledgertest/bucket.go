package ledgertest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/bucket"
)

// NewInBucket is New with the ledger and the anchors in a bucket, which the AWS
// SDK's environment must lead to.
func NewInBucket(tb testing.TB, name string, mode bucket.LockMode) *Site {
	tb.Helper()
	s := New(tb, tb.TempDir())
	open := func(prefix string) *bucket.Bucket {
		b, err := bucket.Open(tb.Context(), bucket.Location{Bucket: name, Prefix: prefix}, mode)
		require.NoError(tb, err)
		return b
	}
	s.Settings.Ledger, s.Settings.Anchors = open("ledger"), open("anchors")
	s.Ledger, s.Anchors = s.Settings.Ledger.String(), s.Settings.Anchors.String()
	return s
}
