package ledgertest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/s3"
)

// NewInBucket is New with the ledger and the anchors in a bucket, which the AWS
// SDK's environment must lead to.
func NewInBucket(tb testing.TB, name string, mode blob.LockMode) *Site {
	tb.Helper()
	s := New(tb, tb.TempDir())
	open := func(prefix string) *s3.Bucket {
		b, err := s3.Open(tb.Context(), s3.Location{Bucket: name, Prefix: prefix}, mode)
		require.NoError(tb, err)
		return b
	}
	s.Settings.Ledger, s.Settings.Anchors = open("ledger"), open("anchors")
	s.Ledger, s.Anchors = s.Settings.Ledger.String(), s.Settings.Anchors.String()
	return s
}
