package testserver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const tsaConfig = `[req]
distinguished_name = name
[name]
[ca]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[stamping]
keyUsage = critical, digitalSignature
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
certs = middle.pem
signer_digest = sha256
default_policy = 2.999.1
digests = sha256
accuracy = secs:1
ess_cert_id_alg = sha256
`

// TSA is an RFC 3161 timestamp authority: 'openssl ts' behind an HTTP server.
type TSA struct {
	URL string
	// RootsFile holds its root, in PEM. An intermediate certificate comes with each token.
	RootsFile string
}

// StartTSA starts an authority, which stops with the test.
func StartTSA(tb testing.TB) *TSA {
	tb.Helper()
	program, dir := Program(tb, "openssl"), tb.TempDir()
	openssl := func(args string) *exec.Cmd {
		cmd := exec.Command(program, append(strings.Fields(args), "-config", "openssl.cnf")...)
		cmd.Dir = dir
		return cmd
	}
	require.NoError(tb, os.WriteFile(filepath.Join(dir, "openssl.cnf"), []byte(tsaConfig), 0o600))
	const curve = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 "
	for _, args := range []string{
		curve + "-subj /CN=root -extensions ca -keyout root.key -out root.pem",
		curve + "-subj /CN=middle -extensions ca -keyout middle.key -out middle.pem -CA root.pem -CAkey root.key",
		"-newkey rsa:2048 -subj /CN=tsa -extensions stamping -keyout tsa.key -out tsa.pem -CA middle.pem -CAkey middle.key",
	} {
		output, err := openssl("req -x509 -noenc -days 2 " + args).CombinedOutput()
		require.NoError(tb, err, string(output))
	}

	var serial sync.Mutex // openssl counts in a file
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serial.Lock()
		defer serial.Unlock()
		query, err := io.ReadAll(r.Body)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "query.tsq"), query, 0o600)
		}
		var reply []byte
		if err == nil {
			reply, err = openssl("ts -reply -queryfile query.tsq").Output()
		}
		if err != nil || r.Header.Get("Content-Type") != "application/timestamp-query" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = w.Write(reply)
	}))
	tb.Cleanup(server.Close)
	return &TSA{URL: server.URL, RootsFile: filepath.Join(dir, "root.pem")}
}
