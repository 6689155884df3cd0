package s3_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	_ "github.com/spanseal/spanseal/verify/s3"
)

// Locate sends no request.
func TestTheImportIsEnough(t *testing.T) {
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	store, err := ledger.Locate(t.Context(), "S3://audit/ledger?endpoint=http://127.0.0.1:1")
	require.NoError(t, err)
	assert.Equal(t, "s3://audit/ledger", store.String())
}
