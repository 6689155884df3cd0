//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func TestABucketThatHangsShowsInHealthAndLog(t *testing.T) {
	s3, site := testserver.StartS3(t), newSite(t)
	relay := s3.Relay()
	collector := start(t, site, quick, fmt.Sprintf("exporters::audit_ledger: {directory: '', s3: {bucket: %s}}", s3.NewBucket(true)))
	hung := make(chan struct{})
	answer := sync.OnceFunc(func() { close(hung) })
	defer answer()
	relay.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		<-hung
		server.ServeHTTP(w, r)
	}))
	require.NoError(t, load.HTTP(site.AuditHTTP).Deliver(t.Context(), load.NewRequest(numbered(3).Usual(3)...)))

	awaitHealth(t, site, http.StatusInternalServerError)
	assert.Contains(t, string(collector.Log()), "has not answered for", "it is told before any request times out")
	answer()
	awaitHealth(t, site, http.StatusOK)
	require.NoError(t, collector.Stop())
}
