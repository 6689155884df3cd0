package timestamp_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/timestamptest"
	"github.com/spanseal/spanseal/internal/timestamp"
)

var (
	data = []byte("a checkpoint")
	then = time.Date(2020, 5, 6, 7, 8, 9, 0, time.UTC)
)

func clock() time.Time { return then }

func token(tb testing.TB, server *timestamptest.Server) []byte {
	tb.Helper()
	token, err := server.Stamp(tb.Context(), data)
	require.NoError(tb, err)
	return token
}

func TestCheck(t *testing.T) {
	server := timestamptest.New(t, clock)
	good := token(t, server)
	at, err := timestamp.Check(good, data, server.Roots)
	require.NoError(t, err)
	assert.Equal(t, then, at)

	_, err = timestamp.Check(good, []byte("another"), server.Roots)
	assert.ErrorContains(t, err, "other data")
	_, err = timestamp.Check(good, data, timestamptest.New(t, clock).Roots)
	assert.ErrorContains(t, err, "not from a trusted authority")
	_, err = timestamp.Check(good, data, nil)
	assert.ErrorIs(t, err, timestamp.ErrNoRoots)
	_, err = timestamp.Check(bytes.Replace(good, []byte("20200506"), []byte("20190506"), 1), data, server.Roots)
	assert.ErrorContains(t, err, "digest mismatch")
}

func TestUnfitCertificates(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*x509.Certificate)
		want string
	}{
		"no purpose":    {func(c *x509.Certificate) { c.ExtKeyUsage = nil }, "not one for timestamping"},
		"a web server":  {func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth} }, "not one for timestamping"},
		"not yet valid": {func(c *x509.Certificate) { c.NotBefore = then.Add(time.Hour) }, "not yet valid"},
	} {
		t.Run(name, func(t *testing.T) {
			server := timestamptest.New(t, clock, test.edit)
			_, err := timestamp.Check(token(t, server), data, server.Roots)
			assert.ErrorContains(t, err, test.want)
		})
	}
}

// No change to a token gives another time, or a panic.
func FuzzCheck(f *testing.F) {
	server := timestamptest.New(f, clock)
	good := token(f, server)
	for i := 0; i < len(good); i += 7 {
		changed := bytes.Clone(good)
		changed[i] ^= 0x81
		f.Add(changed)
		f.Add(good[:i])
	}
	// A granted response around broken BER.
	f.Add([]byte{0x30, 0x0a, 0x30, 0x03, 0x02, 0x01, 0x00, 0x30, 0x03, 0x30, 0x84, 0x01})
	f.Fuzz(func(t *testing.T, token []byte) {
		if at, err := timestamp.Check(token, data, server.Roots); err == nil {
			assert.Equal(t, then, at)
		}
	})
}

func TestBadAnswers(t *testing.T) {
	honest, first := timestamptest.New(t, clock), httptest.NewRecorder()
	answers := map[string]http.HandlerFunc{
		"HTTP status 503":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"not a valid timestamp": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) },
		`refused with status 2 ["no"]`: func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte("\x30\x0b\x30\x09\x02\x01\x02\x30\x04\x0c\x02no"))
		},
		"too large": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1<<20)) },
		"EOF":       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"another request": func(w http.ResponseWriter, r *http.Request) {
			if first.Body.Len() == 0 {
				honest.ServeHTTP(first, r)
			}
			_, _ = w.Write(first.Body.Bytes())
		},
	}
	for want, handler := range answers {
		t.Run(want, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			authority, err := timestamp.NewAuthority(strings.Replace(server.URL, "//", "//user:hidden@", 1) + "?key=hidden")
			require.NoError(t, err)
			_, _ = authority.Stamp(t.Context(), data) // It gives the last server something to replay.
			_, err = authority.Stamp(t.Context(), data)
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "hidden")
		})
	}
}

func TestRootsAsPeopleSaveThem(t *testing.T) {
	server := timestamptest.New(t, clock)
	text, err := os.ReadFile(server.RootsFile)
	require.NoError(t, err)
	block, _ := pem.Decode(text)
	path := filepath.Join(t.TempDir(), "roots")
	for _, content := range [][]byte{block.Bytes, []byte("\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n"))} {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		roots, err := timestamp.LoadRoots(path)
		require.NoError(t, err)
		assert.True(t, roots.Equal(server.Roots))
	}
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	_, err = timestamp.LoadRoots(path)
	assert.ErrorContains(t, err, "holds no certificate")
}
