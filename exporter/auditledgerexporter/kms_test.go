package auditledgerexporter

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/signer/kms"
	"github.com/spanseal/spanseal/internal/testutil/kmstest"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

func TestALedgerSignedInAKMSVerifies(t *testing.T) {
	for _, key := range []string{kmstest.AWS + "1", kmstest.Google + "1"} {
		server, r := kmstest.Start(t), newRig(t)
		server.Setenv(t.Setenv)
		r.config.Signer = SignerConfig{RegistryFile: filepath.Join(r.Keys, keys.RegistryFile), KMS: KMSConfig{Key: key, Endpoint: server.URL}}
		require.NoError(t, r.config.Validate())
		require.ErrorIs(t, r.create(t).Start(t.Context(), r), signer.ErrWrongKey, "the registry does not list it yet")

		service, err := kms.Open(t.Context(), kms.Settings(r.config.Signer.KMS))
		require.NoError(t, err)
		versions, err := service.Versions(t.Context())
		require.NoError(t, err)
		dir, err := keys.OpenDir(r.Keys)
		require.NoError(t, err)
		dir.Registry.Add(versions[0].Public)
		require.NoError(t, dir.Save())
		dir.Close()

		traces := r.start(t)
		require.NoError(t, send(t, traces, ledgertest.Events(0, 50)))
		require.NoError(t, traces.Shutdown(t.Context()))
		report, err := verify.Ledger(t.Context(), r.config.Directory, verify.Settings{Registry: dir.Registry, Anchors: r.config.Anchors.Directory})
		require.NoError(t, err)
		assert.Equal(t, verify.StatusValid, report.Status)
		assert.EqualValues(t, 50, report.Records)
		assert.Greater(t, server.Signed, 50)
	}
}
