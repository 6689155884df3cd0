//go:build integration

package vault

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

// signBatch signs a full batch.
func signBatch(t *testing.T, address, token string) error {
	client, err := New(Settings{Address: address, Key: testserver.VaultKey, Token: token})
	require.NoError(t, err)
	versions, err := client.Versions(t.Context())
	require.NoError(t, err)
	messages := make([][]byte, BatchSize)
	for i := range messages {
		messages[i] = fmt.Appendf(nil, "message %d", i)
	}
	signatures, err := client.Sign(t.Context(), versions[0], messages)
	if err == nil {
		require.Len(t, signatures, len(messages))
		for i, signature := range signatures {
			require.True(t, ed25519.Verify(versions[0].Public, messages[i], signature), i)
		}
	}
	return err
}

// The front counts as OpenBao's max_request_json_strings does: every string of
// the body, names included.
func TestOpenBaosLimitOnStrings(t *testing.T) {
	vault := testserver.StartVault(t)
	target, err := url.Parse(vault.Address)
	require.NoError(t, err)
	var limit, refused atomic.Int64
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var count int64
		for decoder := json.NewDecoder(bytes.NewReader(body)); ; {
			token, err := decoder.Token()
			if err != nil {
				break
			} else if _, ok := token.(string); ok {
				count++
			}
		}
		if count > limit.Load() {
			refused.Add(1)
			http.Error(w, `{"errors":["too many strings"]}`, http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer front.Close()

	limit.Store(1000)
	require.NoError(t, signBatch(t, front.URL, vault.Token))
	assert.Zero(t, refused.Load(), "a batch fits the default")

	limit.Store(3)
	require.ErrorContains(t, signBatch(t, front.URL, vault.Token), "too many strings")
	assert.Less(t, refused.Load(), int64(11), "a server that refuses all is not asked for each message")

	limit.Store(100)
	require.NoError(t, signBatch(t, front.URL, vault.Token))
}

func TestVaultsLimitOnArrays(t *testing.T) {
	vault := testserver.StartVault(t, "max_json_array_element_count = 100")
	require.NoError(t, signBatch(t, vault.Address, vault.Token))
}
