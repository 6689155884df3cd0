package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/office"
	"github.com/spanseal/spanseal/internal/testutil/signin"
)

// secured is 'spanseal serve' with a signer and a certificate, on a day of the sample office.
type secured struct {
	t           *testing.T
	root        string
	link        *url.URL
	certificate *x509.Certificate
}

// serveTLS listens on the first of the certificate's names.
func serveTLS(t *testing.T, names []string, flags ...string) *secured {
	t.Helper()
	s := &secured{t: t, root: t.TempDir()}
	require.NoError(t, office.Write(t.Context(), s.root, 1, time.Date(2027, 1, 1, 23, 59, 0, 0, time.UTC)))
	s.certify(names)
	cmd := s.command(append([]string{
		"serve", "ledger", "--keys", "keys/registry.json", "--anchors", "anchors", "--signer", "keys/signing.pem",
		"--listen", names[0] + ":0", "--tls-cert", "tls.pem", "--tls-key", "tls.pem",
	}, flags...)...)
	log, err := os.Create(filepath.Join(s.root, "log"))
	require.NoError(t, err)
	defer log.Close()
	cmd.Stderr = log
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's end has killed it.
	var link string
	_, err = fmt.Fscanf(out, "Open %s", &link)
	require.NoError(t, err, s.logged())
	s.link, err = url.Parse(link)
	require.NoError(t, err)
	return s
}

func (s *secured) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "spanseal", args...)
	cmd.Dir = s.root
	return cmd
}

func (s *secured) output(args ...string) string {
	out, err := s.command(args...).Output()
	require.NoError(s.t, err)
	return string(out)
}

func (s *secured) logged() string {
	text, err := os.ReadFile(filepath.Join(s.root, "log"))
	require.NoError(s.t, err)
	return string(text)
}

func (s *secured) certify(names []string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(s.t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	public, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(s.t, err)
	s.certificate, err = x509.ParseCertificate(public)
	require.NoError(s.t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(s.t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	require.NoError(s.t, os.WriteFile(filepath.Join(s.root, "tls.pem"), both, 0o600))
}

// client trusts the certificate, and checks the flags of each cookie that it is given.
func (s *secured) client() *http.Client {
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	roots := x509.NewCertPool()
	roots.AddCert(s.certificate)
	return &http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}, CheckRedirect: func(r *http.Request, before []*http.Request) error {
		require.Less(s.t, len(before), 10)
		for _, cookie := range r.Response.Header["Set-Cookie"] {
			assert.Regexp(s.t, `^__Host-spanseal\S+; Path=/;( Max-Age=\d+;)? HttpOnly; Secure; SameSite=Lax$`, cookie)
		}
		return nil
	}}
}

// ask returns the status, once the ledger is read.
func (s *secured) ask(client *http.Client, method, address string, headers ...string) int {
	s.t.Helper()
	to, err := s.link.Parse(address)
	require.NoError(s.t, err)
	for {
		r, err := http.NewRequestWithContext(s.t.Context(), method, to.String(), nil)
		require.NoError(s.t, err)
		for pair := range slices.Chunk(headers, 2) {
			r.Header.Set(pair[0], pair[1])
		}
		r.Host = r.Header.Get("Host")
		response, err := client.Do(r)
		require.NoError(s.t, err)
		_, _ = io.Copy(io.Discard, response.Body)
		if response.Body.Close(); response.StatusCode != http.StatusServiceUnavailable {
			return response.StatusCode
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func TestServeTLS(t *testing.T) {
	s := serveTLS(t, []string{"localhost"}, "--reviewer", "usr_310")
	client, own := s.client(), "https://"+s.link.Host
	assert.Equal(t, http.StatusUnauthorized, s.ask(client, http.MethodGet, "/"))
	assert.Equal(t, http.StatusOK, s.ask(client, http.MethodGet, s.link.String()))
	assert.Equal(t, http.StatusOK, s.ask(client, http.MethodPost, "/csv", "Origin", own))
	assert.Equal(t, http.StatusForbidden, s.ask(client, http.MethodPost, "/csv", "Origin", "https://localhost:1"))
	assert.Equal(t, http.StatusMisdirectedRequest, s.ask(client, http.MethodGet, "/", "Host", "rebound.example"))
	assert.Equal(t, http.StatusBadRequest, s.ask(client, http.MethodGet, "http://"+s.link.Host))
}

// signInFlags are those for a provider whose next user is a reviewer, and has an e-mail address as her id.
func signInFlags(t *testing.T) []string {
	provider, secret := signin.Start(t), filepath.Join(t.TempDir(), "secret")
	provider.Expect(map[string]any{"sub": "Ann@example.org", "name": "Head of Compliance", "groups": "compliance"})
	require.NoError(t, os.WriteFile(secret, []byte(signin.ClientSecret+"\r\n"), 0o600))
	return []string{"--oidc-issuer", provider.URL, "--oidc-client-id", signin.ClientID, "--oidc-secret-file", secret, "--reviewers", "compliance=*"}
}

func TestServeSignsInOverTLS(t *testing.T) {
	s := serveTLS(t, []string{"127.0.0.1", "localhost"}, signInFlags(t)...)
	for _, host := range []string{"127.0.0.1", "localhost"} {
		client := s.client()
		require.Equal(t, http.StatusOK, s.ask(client, http.MethodGet, "https://"+host+":"+s.link.Port()+"/login"), host)
		assert.Equal(t, http.StatusOK, s.ask(client, http.MethodPost, "/csv"))
	}
	pseudonym := strings.Fields(s.output("pseudonym", "--key", "keys/fingerprint.key", "ann@example.org"))[0]
	assert.Contains(t, s.output("find", "ledger", "--all", "--type", "ledger.export", "--format", "json"), `"by":{"id":"`+pseudonym+`"`)
	assert.Contains(t, s.logged(), `"user":"`+pseudonym+`"`)
	assert.NotContains(t, s.logged(), "@")
}
