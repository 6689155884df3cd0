package s3_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
)

// No request is sent to any of these.
func TestSameTellsServersApart(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_REGION": "eu-west-1", "AWS_ENDPOINT_URL_S3": "",
	} {
		t.Setenv(name, value)
	}
	const one = "s3://audit/a?endpoint=https://one.example"
	for _, c := range []struct {
		environment, a, b string
		want              bool
	}{
		{"", one, "s3://audit/a?endpoint=https://two.example", false},
		{"", one, one + ":9000", false},
		{"", one, "s3://audit/a", false},
		{"", one, "s3://audit/b?endpoint=https://one.example", false},
		{"", one, "s3://audit/a/?endpoint=https://ONE.example:443/&region=us-east-1", true},
		{"", one, "s3://audit/a?endpoint=http://one.example", true},
		{"", "s3://audit?endpoint=http://localhost:9000", "s3://audit?endpoint=http://127.0.0.1:9000", true},
		{"https://two.example", one, "s3://audit/a", false},
		{"https://one.example", one, "s3://audit/a", true},
		{"", "s3://audit/a", "s3://audit/a?endpoint=https://s3.eu-west-1.amazonaws.com", true},
	} {
		t.Setenv("AWS_ENDPOINT_URL", c.environment)
		a, err := ledger.Locate(t.Context(), c.a)
		require.NoError(t, err)
		b, err := ledger.Locate(t.Context(), c.b)
		require.NoError(t, err)
		assert.Equal(t, c.want, blob.Same(a, b), "%s and %s", c.a, c.b)
	}
}
