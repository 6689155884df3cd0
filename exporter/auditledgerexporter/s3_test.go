//go:build integration

package auditledgerexporter

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/testserver"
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
