// Package timestamptest is a timestamp authority for tests, with a clock to set.
package timestamptest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	rfc3161 "github.com/digitorus/timestamp"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/timestamp"
)

// Server is an authority on loopback.
type Server struct {
	*timestamp.Authority
	URL string
	// Roots holds its root, and so does the PEM file RootsFile.
	Roots     *x509.CertPool
	RootsFile string

	now         func() time.Time
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

// New starts an authority that reads the given clock. Each edit may change its
// certificate, which is otherwise for timestamping from 1990 to 2090.
func New(tb testing.TB, now func() time.Time, edits ...func(*x509.Certificate)) *Server {
	tb.Helper()
	root := template("Example Root")
	root.IsCA, root.BasicConstraintsValid, root.KeyUsage = true, true, x509.KeyUsageCertSign
	root, rootKey := issue(tb, root, nil, nil)
	leaf := template("Example Timestamps")
	leaf.KeyUsage, leaf.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping}
	for _, edit := range edits {
		edit(leaf)
	}

	s := &Server{now: now, Roots: x509.NewCertPool(), RootsFile: filepath.Join(tb.TempDir(), "roots.pem")}
	s.certificate, s.key = issue(tb, leaf, root, rootKey)
	s.Roots.AddCert(root)
	require.NoError(tb, os.WriteFile(s.RootsFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Raw}), 0o600))
	server := httptest.NewServer(s)
	tb.Cleanup(server.Close)
	authority, err := timestamp.NewAuthority(server.URL)
	require.NoError(tb, err)
	s.Authority, s.URL = authority, server.URL
	return s
}

func template(name string) *x509.Certificate {
	from := time.Date(1990, 1, 1, 0, 0, 0, 0, time.UTC)
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: from, NotAfter: from.AddDate(100, 0, 0)}
}

// issue makes a key and its certificate, which signs itself if there is no parent.
func issue(tb testing.TB, template, parent *x509.Certificate, parentKey *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(tb, err)
	if parent == nil {
		parent, parentKey = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	require.NoError(tb, err)
	certificate, err := x509.ParseCertificate(der)
	require.NoError(tb, err)
	return certificate, key
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query, _ := io.ReadAll(r.Body)
	request, err := rfc3161.ParseRequest(query)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	answer := rfc3161.Timestamp{
		HashAlgorithm: request.HashAlgorithm, HashedMessage: request.HashedMessage, Nonce: request.Nonce,
		Time: s.now(), Policy: asn1.ObjectIdentifier{2, 999, 1}, AddTSACertificate: request.Certificates,
	}
	reply, err := answer.CreateResponseWithOpts(s.certificate, s.key, crypto.SHA256)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = w.Write(reply)
}
