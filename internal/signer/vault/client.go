package vault

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	callTimeout = 10 * time.Second
	maxAnswer   = 4 << 20
)

// Settings say where the key is, and how to log in.
type Settings struct {
	// Address is the server's URL.
	Address string
	// Key is the engine's mount and the key's name, as in transit/spanseal.
	Key string
	// Token is used if it is set. Otherwise TokenFile is read for each call, so
	// that Vault Agent can replace it.
	Token, TokenFile string
	// Namespace may be empty.
	Namespace string
	// CAFile, if set, holds the only roots to trust for TLS.
	CAFile string
}

var (
	keyPattern   = regexp.MustCompile(`^(\w[\w.-]*(?:/\w[\w.-]*)*)/(\w[\w.-]*)$`)
	tokenPattern = regexp.MustCompile(`^[!-~]+$`)
)

// Validate checks what can be checked without a file or the server. It quotes
// no value, as a secret may have been put in the wrong place.
func (s *Settings) Validate() error {
	u, err := url.Parse(s.Address)
	switch {
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return errors.New("the address must be like https://vault.example:8200, with no user or query")
	case !keyPattern.MatchString(s.Key):
		return errors.New("the key must be a mount and a name, like transit/spanseal")
	case s.Token == "" && s.TokenFile == "":
		return errors.New("a token or a token file is required")
	}
	return nil
}

// Client is safe for concurrent use. No error of it holds the token.
type Client struct {
	settings    Settings
	mount, name string
	http        *http.Client
}

// New returns a client. It does not call the server.
func New(settings Settings) (*Client, error) {
	if err := settings.Validate(); err != nil {
		return nil, fmt.Errorf("vault: %w", err)
	}
	settings.Address = strings.TrimRight(settings.Address, "/")
	config := &tls.Config{}
	if settings.CAFile != "" {
		roots, err := os.ReadFile(settings.CAFile)
		if err != nil {
			return nil, fmt.Errorf("vault: read CA file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(bytes.TrimPrefix(roots, []byte(bom))) {
			return nil, fmt.Errorf("vault: %s holds no certificate in PEM", settings.CAFile)
		}
	}
	path := keyPattern.FindStringSubmatch(settings.Key)
	return &Client{settings: settings, mount: path[1], name: path[2], http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, IdleConnTimeout: 90 * time.Second},
		Timeout:   callTimeout,
		// A redirect would take the token to a server that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// String names the key, for messages.
func (c *Client) String() string {
	return fmt.Sprintf("Vault key %s at %s", c.settings.Key, c.settings.Address)
}

const bom = "\ufeff"

func (c *Client) token() (string, error) {
	token := c.settings.Token
	if token == "" {
		data, err := os.ReadFile(c.settings.TokenFile)
		if err != nil {
			// The path is left out: it may be the token itself.
			return "", fmt.Errorf("read the token file: %w", errors.Unwrap(err))
		}
		token = strings.TrimPrefix(string(data), bom)
	}
	if token = strings.TrimSpace(token); !tokenPattern.MatchString(token) {
		return "", errors.New("the token is not one word of ASCII text")
	}
	return token, nil
}

// callError is a failed call, with the HTTP status if there was an answer.
type callError struct {
	status int
	text   string
}

func (e *callError) Error() string { return e.text }

// mayBeTooLarge reports whether a call failed as one does that is past a limit:
// OpenBao answers 400, Vault 500, and a proxy 413.
func mayBeTooLarge(err error) bool {
	e, ok := errors.AsType[*callError](err)
	return ok && (e.status == http.StatusBadRequest || e.status == http.StatusInternalServerError || e.status == http.StatusRequestEntityTooLarge)
}

// call makes a request, and decodes the answer's data unless that is nil.
func (c *Client) call(ctx context.Context, method, path string, body, data any) error {
	token, err := c.token()
	if err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	if status, err := c.send(ctx, method, path, token, body, data); err != nil {
		// A proxy may quote the request, so only the cleaned text is passed on.
		return &callError{status, fmt.Sprintf("%s: %.300s", c, strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), token, "[token]")), " "))}
	}
	return nil
}

func (c *Client) send(ctx context.Context, method, path, token string, body, data any) (status int, err error) {
	var text []byte
	if body != nil {
		if text, err = json.Marshal(body); err != nil {
			return 0, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.settings.Address+"/v1/"+c.mount+"/"+path, bytes.NewReader(text))
	if err != nil {
		return 0, err
	}
	request.Header.Set("X-Vault-Token", token)
	request.Header.Set("X-Vault-Request", "true")
	if c.settings.Namespace != "" {
		request.Header.Set("X-Vault-Namespace", c.settings.Namespace)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer)); err != nil {
		return 0, err
	}
	answer := struct {
		Data   any      `json:"data"`
		Errors []string `json:"errors"`
	}{Data: data}
	err = json.Unmarshal(text, &answer)
	switch status = response.StatusCode; {
	case status == http.StatusNotFound:
		return status, errors.New("no such mount or key (404)")
	case status/100 != 2:
		return status, fmt.Errorf("%s %s/%s: %s %s", method, c.mount, path, response.Status, strings.Join(answer.Errors, "; "))
	case err != nil && data != nil:
		return status, errors.New("the answer is not that of a Transit engine")
	}
	return status, nil
}
