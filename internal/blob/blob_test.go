package blob

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMissingBackEndIsNamed(t *testing.T) {
	_, err := OpenURL(t.Context(), "s3://audit/ledger")
	assert.ErrorContains(t, err, `import _ "github.com/spanseal/spanseal/verify/s3"`)
	_, err = OpenURL(t.Context(), "gs://audit/ledger")
	assert.ErrorContains(t, err, "gs:// are not supported")
}
