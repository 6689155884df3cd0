//go:build integration

package auditledgerexporter

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func TestBucketWithoutObjectLockMustBeAskedFor(t *testing.T) {
	server := testserver.StartS3(t)
	config := &S3Config{Bucket: server.NewBucket(false), Endpoint: server.Endpoint}
	_, err := locate(t.Context(), "", config)
	assert.ErrorContains(t, err, "has no Object Lock")
	config.ObjectLock = "none"
	_, err = locate(t.Context(), "", config)
	assert.NoError(t, err)
}

func TestUnfitServerIsRefusedAtStart(t *testing.T) {
	server := testserver.StartS3(t)
	relay := server.Relay()
	for _, unfit := range []string{"ledger", "anchors"} {
		r, name := newRig(t), server.NewBucket(true)
		r.config.Directory, r.config.S3 = "", &S3Config{Bucket: name, Prefix: "ledger"}
		r.config.Anchors = AnchorsConfig{S3: &S3Config{Bucket: name, Prefix: "anchors"}}
		relay.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if query := r.URL.Query(); query.Has("versions") && strings.HasPrefix(query.Get("prefix"), unfit) {
				w.WriteHeader(http.StatusNotImplemented)
			} else {
				server.ServeHTTP(w, r)
			}
		}))
		assert.ErrorContains(t, r.create(t).Start(t.Context(), r), unfit+" failed the test of ListObjectVersions")
	}
}
