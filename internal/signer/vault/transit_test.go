package vault

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/signer"
)

const testToken = "hvs.not-a-real-token"

func serve(t *testing.T, handler http.HandlerFunc, settings Settings) *Client {
	t.Helper()
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	settings.Address, settings.Key, settings.CAFile = server.URL+"/", "team/transit/audit", filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(settings.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	client, err := New(settings)
	require.NoError(t, err)
	return client
}

func TestBadAnswersAreRefusedWithoutTheToken(t *testing.T) {
	public, _, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	message := []byte("digest")
	for want, answer := range map[string]struct {
		status int
		body   string
	}{
		"bad token [token]":           {403, `{"errors":["bad token ` + testToken + `"]}`},
		"502 Bad Gateway":             {502, "<html>" + testToken},
		"307 Temporary Redirect":      {307, ""},
		"not that of a Transit":       {200, `{"data":"` + testToken + `"}`},
		"0 signatures for 1 messages": {200, `{"data":{}}`},
	} {
		t.Run(want, func(t *testing.T) {
			client := serve(t, func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, "/v1/team/transit/sign/audit", r.URL.Path)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(answer.status)
				fmt.Fprint(w, answer.body)
			}, Settings{Token: testToken})
			_, err := client.Sign(t.Context(), signer.Version{Name: "1", Public: public}, [][]byte{message})
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), testToken)
		})
	}
}

func TestTokenFileIsReadForEachCall(t *testing.T) {
	path, got := filepath.Join(t.TempDir(), "token"), make(chan string, 1)
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		got <- r.Header.Get("X-Vault-Namespace") + " " + r.Header.Get("X-Vault-Token")
		w.WriteHeader(http.StatusNoContent)
	}, Settings{TokenFile: path, Namespace: "audit"})
	require.ErrorContains(t, client.Rotate(t.Context()), "read the token file: no such file")
	for content, want := range map[string]string{"first\n": "audit first", "\ufeffsecond\r\n": "audit second"} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.NoError(t, client.Rotate(t.Context()))
		assert.Equal(t, want, <-got)
	}
	require.NoError(t, os.WriteFile(path, []byte("token = "+testToken), 0o600))
	err := client.Rotate(t.Context())
	require.ErrorContains(t, err, "not one word")
	assert.NotContains(t, err.Error(), testToken)
}

func TestBadSettings(t *testing.T) {
	const address = "https://127.0.0.1:1"
	for _, test := range []struct {
		settings Settings
		want     string
	}{
		{Settings{Address: "127.0.0.1:1", Key: "transit/a", Token: "t"}, "address"},
		{Settings{Address: "https://u:" + testToken + "@127.0.0.1:1", Key: "transit/a", Token: "t"}, "address"},
		{Settings{Address: address, Key: testToken, Token: "t"}, "a mount and a name"},
		{Settings{Address: address, Key: "transit/../sys/a", Token: "t"}, "a mount and a name"},
		{Settings{Address: address, Key: "transit/a"}, "token"},
	} {
		_, err := New(test.settings)
		require.ErrorContains(t, err, test.want)
		assert.NotContains(t, err.Error(), testToken)
	}
}
