package testserver

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

// VaultKey is the Ed25519 key that a new Vault has.
const VaultKey = "transit/spanseal"

// vaultPolicy is all that a collector needs, as docs/operate/keys.md gives it.
const vaultPolicy = `path "transit/keys/spanseal" { capabilities = ["read"] }
path "transit/sign/spanseal" { capabilities = ["update"] }`

// Vault is a HashiCorp Vault that keeps its data in memory.
type Vault struct {
	Address string
	// Token may read and sign with VaultKey. RootToken may do anything.
	Token, RootToken string

	tb        testing.TB
	unsealKey string
}

// StartVault starts a Vault with the Transit engine, which stops with the test.
// Each option is a line of its listener's configuration.
func StartVault(tb testing.TB, options ...string) *Vault {
	tb.Helper()
	program, dir := Program(tb, "vault"), tb.TempDir()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	require.NoError(tb, listener.Close())
	v := &Vault{Address: "http://" + listener.Addr().String(), tb: tb}

	config := filepath.Join(dir, "vault.hcl")
	require.NoError(tb, os.WriteFile(config, fmt.Appendf(nil, `storage "inmem" {}
listener "tcp" {
  address = %q
  tls_disable = true
  %s
}
disable_mlock = true
disable_clustering = true
log_level = "error"`, listener.Addr(), strings.Join(options, "\n")), 0o600))
	server := exec.CommandContext(tb.Context(), program, "server", "-config", config)
	server.Env, server.Stderr = []string{"HOME=" + dir}, tb.Output()
	require.NoError(tb, server.Start())
	tb.Cleanup(func() { _ = server.Wait() }) // It was killed.
	require.Eventually(tb, func() bool {
		response, err := http.Get(v.Address + "/v1/sys/init")
		return err == nil && response.Body.Close() == nil
	}, time.Minute, 50*time.Millisecond, "Vault did not start")

	var made struct {
		Keys      []string `json:"keys"`
		RootToken string   `json:"root_token"`
		Auth      struct {
			Token string `json:"client_token"`
		} `json:"auth"`
	}
	require.NoError(tb, json.Unmarshal(v.Post("sys/init", `{"secret_shares":1,"secret_threshold":1}`), &made))
	v.RootToken, v.unsealKey = made.RootToken, made.Keys[0]
	v.Unseal()
	v.Post("sys/mounts/transit", `{"type":"transit"}`)
	v.Post("transit/keys/spanseal", `{"type":"ed25519"}`)
	v.Post("sys/policies/acl/spanseal", fmt.Sprintf(`{"policy":%q}`, vaultPolicy))
	require.NoError(tb, json.Unmarshal(v.Post("auth/token/create", `{"policies":["spanseal"]}`), &made))
	v.Token = made.Auth.Token
	return v
}

// Seal makes Vault refuse every request until Unseal.
func (v *Vault) Seal() { v.Post("sys/seal", "{}") }

// Unseal undoes Seal.
func (v *Vault) Unseal() { v.Post("sys/unseal", fmt.Sprintf(`{"key":%q}`, v.unsealKey)) }

// Post calls the API as root, and returns the answer.
func (v *Vault) Post(path, body string) []byte {
	v.tb.Helper()
	request, err := http.NewRequestWithContext(v.tb.Context(), http.MethodPost, v.Address+"/v1/"+path, strings.NewReader(body))
	require.NoError(v.tb, err)
	request.Header.Set("X-Vault-Token", v.RootToken)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(v.tb, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(v.tb, err)
	require.Less(v.tb, response.StatusCode, 300, "%s: %s", path, bytes.TrimSpace(answer))
	return answer
}
