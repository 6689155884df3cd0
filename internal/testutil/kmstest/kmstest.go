// Package kmstest is a fake of AWS KMS and Google Cloud KMS on loopback, written
// from their API references.
package kmstest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// A key's name is one of these and a number. Keys are made on first use, and number 0 is an ECDSA key.
const (
	AWS    = "arn:aws:kms:eu-central-1:111122223333:key/"
	Google = "projects/audit/locations/europe-west3/keyRings/audit/cryptoKeys/spanseal/cryptoKeyVersions/"
	// Alias stands for the AWS key that Server.Aliased names.
	Alias = "arn:aws:kms:eu-central-1:111122223333:alias/spanseal"
)

// Server serves both APIs. Set its fields only while no call is under way.
type Server struct {
	URL     string
	Aliased string
	// Throttle is how many signing calls are refused before each that is served.
	Throttle int
	// Forge makes it sign with another key.
	Forge bool
	// Signed and Throttled count the signing calls.
	Signed, Throttled int

	credentials string
	mu          sync.Mutex
	keys        map[string]crypto.Signer
}

// Start runs a Server until the test ends.
func Start(tb testing.TB) *Server {
	s := &Server{keys: map[string]crypto.Signer{}, credentials: filepath.Join(tb.TempDir(), "google.json")}
	server := httptest.NewServer(s)
	tb.Cleanup(server.Close)
	s.URL = server.URL
	login := `{"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":"r","token_uri":%q}`
	require.NoError(tb, os.WriteFile(s.credentials, fmt.Appendf(nil, login, s.URL+"/token"), 0o600))
	return s
}

// Setenv gives both SDKs credentials, so that neither looks for a metadata server.
func (s *Server) Setenv(set func(name, value string)) {
	set("AWS_ACCESS_KEY_ID", "test")
	set("AWS_SECRET_ACCESS_KEY", "test")
	set("AWS_EC2_METADATA_DISABLED", "true")
	set("GOOGLE_APPLICATION_CREDENTIALS", s.credentials)
	set("SPANSEAL_KMS_ENDPOINT", s.URL)
}

type request struct {
	KeyID                         string `json:"KeyId"`
	MessageType, SigningAlgorithm string
	Message, Data                 []byte
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var in request
	_ = json.NewDecoder(r.Body).Decode(&in) // Some calls have no body.
	status, answer := http.StatusOK, `{"access_token":"token","token_type":"Bearer","expires_in":3600}`
	if path, ok := strings.CutPrefix(r.URL.Path, "/v1/"); ok {
		status, answer = s.google(r, path, in)
	} else if r.URL.Path != "/token" {
		status, answer = s.aws(r, in)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, answer)
}

func (s *Server) aws(r *http.Request, in request) (int, string) {
	if in.KeyID == Alias {
		in.KeyID = s.Aliased
	}
	switch target := r.Header.Get("X-Amz-Target"); {
	case !strings.Contains(r.Header.Get("Authorization"), "/eu-central-1/kms/aws4_request"):
		return 400, `{"__type":"InvalidSignatureException"}`
	case target == "TrentService.GetPublicKey":
		return 200, fmt.Sprintf(`{"KeyId":%q,"PublicKey":%s}`, in.KeyID, base64(s.public(in.KeyID)))
	case target != "TrentService.Sign" || in.MessageType != "RAW" || in.SigningAlgorithm != "ED25519_SHA_512" || len(in.Message) > 4096:
		return 400, `{"__type":"ValidationException"}`
	case s.throttles():
		return 400, `{"__type":"ThrottlingException","message":"Rate exceeded"}`
	}
	return 200, fmt.Sprintf(`{"Signature":%s}`, s.sign(in.KeyID, in.Message))
}

func (s *Server) google(r *http.Request, path string, in request) (int, string) {
	if r.Header.Get("Authorization") != "Bearer token" {
		return 401, `{"error":{"message":"no credentials"}}`
	}
	if name, ok := strings.CutSuffix(path, "/publicKey"); ok && r.Method == http.MethodGet {
		return 200, fmt.Sprintf(`{"pem":%q}`, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: s.public(name)}))
	}
	name, ok := strings.CutSuffix(path, ":asymmetricSign")
	if !ok || len(in.Data) == 0 {
		return 400, `{"error":{"message":"data is required"}}`
	} else if s.throttles() {
		return 429, `{"error":{"message":"Quota exceeded","status":"RESOURCE_EXHAUSTED"}}`
	}
	return 200, fmt.Sprintf(`{"signature":%s}`, s.sign(name, in.Data))
}

func (s *Server) throttles() bool {
	if s.Throttled < s.Throttle*(s.Signed+1) {
		s.Throttled++
		return true
	}
	return false
}

func (s *Server) key(name string) crypto.Signer {
	if s.keys[name] == nil {
		if _, s.keys[name], _ = ed25519.GenerateKey(nil); strings.HasSuffix(name, "/0") {
			s.keys[name], _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		}
	}
	return s.keys[name]
}

func (s *Server) public(name string) []byte {
	der, _ := x509.MarshalPKIXPublicKey(s.key(name).Public())
	return der
}

func (s *Server) sign(name string, message []byte) []byte {
	if s.Signed++; s.Forge {
		name = "another"
	}
	signature, _ := s.key(name).Sign(nil, message, crypto.Hash(0))
	return base64(signature)
}

func base64(b []byte) []byte {
	quoted, _ := json.Marshal(b)
	return quoted
}
