//go:build integration

package auditledgerexporter

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/signer/vault"
	"github.com/spanseal/spanseal/internal/testutil/cputime"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/keys"
)

// listNewest lists the newest version of Vault's key in a key directory.
func listNewest(tb testing.TB, server *testserver.Vault, path string) *keys.Registry {
	client, err := vault.New(vault.Settings{Address: server.Address, Key: testserver.VaultKey, Token: server.Token})
	require.NoError(tb, err)
	versions, err := client.Versions(tb.Context())
	require.NoError(tb, err)
	dir, err := keys.OpenDir(path)
	require.NoError(tb, err)
	defer dir.Close()
	dir.Registry.Add(versions[0].Public)
	require.NoError(tb, dir.Save())
	return dir.Registry
}

func vaultSigner(tb testing.TB, vault *testserver.Vault, keyDir string) SignerConfig {
	token := filepath.Join(tb.TempDir(), "token")
	require.NoError(tb, os.WriteFile(token, []byte(vault.Token+"\n"), 0o600))
	return SignerConfig{
		RegistryFile: filepath.Join(keyDir, keys.RegistryFile),
		Vault:        VaultConfig{Address: vault.Address, Key: testserver.VaultKey, TokenFile: token},
	}
}

func TestVault(t *testing.T) {
	vault, r := testserver.StartVault(t), newRig(t)
	core, logs := observer.New(zap.DebugLevel)
	r.set.Logger = zap.New(core)
	r.Write(t, ledgertest.Events(0, 1)...) // The chain begins under a key file.
	r.config.Signer = vaultSigner(t, vault, r.Keys)
	require.ErrorIs(t, r.create(t).Start(t.Context(), r), signer.ErrWrongKey, "the registry does not list it yet")
	r.Registry = listNewest(t, vault, r.Keys)

	vault.Seal()
	traces := r.start(t)
	require.ErrorContains(t, send(t, traces, ledgertest.Events(1, 1200)), "sealed")
	assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError}, r.reported())
	vault.Unseal()
	require.NoError(t, send(t, traces, ledgertest.Events(1, 1200)))

	vault.Seal()
	require.ErrorContains(t, send(t, traces, ledgertest.Events(1201, 1)), "sealed")
	vault.Unseal()
	vault.Post("transit/keys/spanseal/rotate", "{}")
	require.NoError(t, send(t, traces, ledgertest.Events(1201, 1)))
	r.requireValid(t, 1202) // The unlisted version was not used.

	r.Registry = listNewest(t, vault, r.Keys)
	vault.Post("transit/keys/spanseal/config", `{"min_encryption_version":2}`)
	require.NoError(t, send(t, traces, ledgertest.Events(1202, 1)))

	const wrong = "hvs.a-token-that-has-expired"
	require.NoError(t, os.WriteFile(r.config.Signer.Vault.TokenFile, []byte(wrong), 0o600))
	err := send(t, traces, ledgertest.Events(1203, 1))
	require.ErrorContains(t, err, "403")
	require.NoError(t, os.WriteFile(r.config.Signer.Vault.TokenFile, []byte(vault.Token), 0o600))
	require.NoError(t, send(t, traces, ledgertest.Events(1203, 1)))
	require.NoError(t, traces.Shutdown(t.Context()))
	assert.EqualValues(t, 1204, r.requireValid(t, 1204).Chains[0].Anchored)

	said := fmt.Sprint(err, logs.AllUntimed())
	assert.Contains(t, said, "sealed")
	assert.NotContains(t, said, vault.Token)
	assert.NotContains(t, said, wrong)
}

// BenchmarkVault writes batches of 1,000 to disk, signed by a Vault on the same
// machine. The CPU time is the writer's alone.
func BenchmarkVault(b *testing.B) {
	const batch = 1000
	vault, site := testserver.StartVault(b), ledgertest.New(b, b.TempDir())
	listNewest(b, vault, site.Keys)
	config := vaultSigner(b, vault, site.Keys)
	signer, err := config.open(b.Context())
	require.NoError(b, err)
	site.Settings.Signer = signer
	w := site.Start(b)
	var spent time.Duration
	n := 0
	for ; b.Loop(); n += batch {
		b.StopTimer()
		events := ledgertest.Events(n, batch)
		b.StartTimer()
		spent += cputime.Of(func() { require.NoError(b, w.Append(b.Context(), events, time.Time{})) })
	}
	b.ReportMetric(float64(n)/b.Elapsed().Seconds(), "records/s")
	b.ReportMetric(float64(spent.Microseconds())/float64(n), "cpu-µs/record")
}
