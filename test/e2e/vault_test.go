//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

// A collector starts while Vault is sealed, takes spans, and follows a rotation.
func TestVaultAndTimestamps(t *testing.T) {
	vault, tsa, site := testserver.StartVault(t), testserver.StartTSA(t), newSite(t)
	site.Env = []string{"VAULT_ADDR=" + vault.Address, "VAULT_TOKEN=" + vault.RootToken}
	spanseal := func(args ...string) string { return run(t, site.Command(t.Context(), "spanseal", args...)) }
	require.NoError(t, os.RemoveAll(filepath.Join(site.Dir, "data/keys")))
	spanseal("init", "data/keys", "--signer", "vault:"+testserver.VaultKey)

	vault.Seal()
	collector := start(t, site, quick, fmt.Sprintf(`exporters::audit_ledger:
  signer: {key_file: "", registry_file: data/keys/registry.json, vault: {address: %q, key: %s, token_file: %q}}
  timestamps: {url: %q}`, vault.Address, testserver.VaultKey, write(t, site.Dir, "token", vault.Token), tsa.URL))
	traffic := startTraffic(t, site)
	awaitMore(t, &traffic.acknowledged, 20)
	awaitHealth(t, site, http.StatusInternalServerError)
	vault.Unseal()
	awaitHealth(t, site, http.StatusOK)
	spanseal("keys", "rotate", "data/keys", "--signer", "vault:"+testserver.VaultKey)
	awaitMore(t, &traffic.acknowledged, 20)

	awaitActions(t, site, usualActions(traffic.stop()))
	require.NoError(t, collector.Stop())
	assert.Zero(t, traffic.refused.Load())
	assert.Contains(t, spanseal(append(harness.VerifyArgs("data/ledger"), "--timestamp-roots", tsa.RootsFile)...), " timestamped at ")
	assert.NotContains(t, string(collector.Log()), vault.Token)
}
