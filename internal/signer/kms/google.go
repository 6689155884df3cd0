package kms

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/spanseal/spanseal/internal/signer"
)

const googleLongestMessage = 64 << 10

// googleKMS makes two calls of the REST API, which is not worth the official client's dependencies.
type googleKMS struct {
	client *http.Client
	base   string
}

func openGoogle(ctx context.Context, settings Settings) (cloud, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = concurrentCalls
	// Tokens are renewed under this context for as long as the client lives.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Transport: transport, Timeout: callTimeout})
	client, err := google.DefaultClient(ctx, "https://www.googleapis.com/auth/cloudkms")
	return googleKMS{client, strings.TrimSuffix(cmp.Or(settings.Endpoint, "https://cloudkms.googleapis.com"), "/") + "/v1/"}, err
}

type googleAnswer struct {
	PEM       string `json:"pem"`
	Signature []byte `json:"signature"`
	Error     struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (g googleKMS) publicKey(ctx context.Context, key string) (string, []byte, error) {
	answer, err := g.call(ctx, http.MethodGet, key+"/publicKey", nil)
	if err != nil {
		return "", nil, err
	}
	block, _ := pem.Decode([]byte(answer.PEM))
	if block == nil {
		return "", nil, errors.New("the answer holds no public key")
	}
	return key, block.Bytes, nil
}

func (g googleKMS) sign(ctx context.Context, name string, message []byte) ([]byte, error) {
	if len(message) > googleLongestMessage {
		return nil, signer.TooLongError{Limit: googleLongestMessage}
	}
	body, err := json.Marshal(map[string][]byte{"data": message})
	if err != nil {
		return nil, err
	}
	answer, err := g.call(ctx, http.MethodPost, name+":asymmetricSign", body)
	return answer.Signature, err
}

func (g googleKMS) call(ctx context.Context, method, path string, body []byte) (answer googleAnswer, err error) {
	request, err := http.NewRequestWithContext(ctx, method, g.base+path, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := g.client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer)
	switch response.StatusCode {
	case http.StatusOK:
		return answer, err
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return answer, fmt.Errorf("%w: %s", errBusy, answer.Error.Message)
	default:
		return answer, fmt.Errorf("%s: %s", response.Status, answer.Error.Message)
	}
}
