//go:build integration

package verify_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

// The test runs itself again, compiled with an encoder and a decoder that are not canonical.
// Writer and verifier then share the fault, as they would in a release.
func TestFaultInTheGeneratedEncoderIsCaught(t *testing.T) {
	const planted = "SPANSEAL_TEST_FAULT_PLANTED"
	s := newSite(t)
	if os.Getenv(planted) == "" {
		plant := func(name, old, with string) string {
			generated, err := filepath.Abs("../record/" + name)
			require.NoError(t, err)
			faulty := filepath.Join(t.TempDir(), name)
			s.write(faulty, replace(t, s.read(generated), old, with))
			return fmt.Sprintf("%q: %q", generated, faulty)
		}
		writesSpace := plant("generated_encode.go", `"occurred_at":`, `"occurred_at": `)
		skipsSpace := plant("generated_decode.go", "v.OccurredAt, t =", "t = t[1:]; v.OccurredAt, t =")
		overlay := filepath.Join(t.TempDir(), "overlay.json")
		s.write(overlay, fmt.Appendf(nil, `{"Replace": {%s, %s}}`, writesSpace, skipsSpace))
		cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "-vet=off", "-count=1", "-tags=integration", "-overlay", overlay, "-run", t.Name())
		cmd.Env = append(os.Environ(), planted+"=1")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Contains(t, string(out), "--- PASS: "+t.Name())
		return
	}

	text := sealed(t, recordtest.Approved(1))[0]
	r, signed, err := record.Parse(text)
	require.NoError(t, err)
	require.Equal(t, r.Integrity.RecordHash, signed.String(), "the generated code agrees with itself")

	caught := []verify.Code{verify.CodeRecordHashMismatch}
	_, registry := exampleKey()
	assert.Equal(t, caught, codes(verify.Record(text, registry)))
	assert.Equal(t, caught, codes(s.judge(s.exportOf(nil, 1), nil)))
	sample := s.verify()
	assert.Equal(t, caught, codes(sample))
	all, err := verify.Ledger(t.Context(), s.Ledger, verify.Settings{Registry: s.Registry, Anchors: s.Anchors, CrossCheckAll: true})
	require.NoError(t, err)
	assert.Len(t, all.Failures, 14)
	assert.Less(t, len(sample.Failures), 14)
}
