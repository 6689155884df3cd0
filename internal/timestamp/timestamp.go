// Package timestamp gets and checks RFC 3161 timestamps: an authority's signed word
// that some bytes existed at a time.
package timestamp

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/url"
	"time"
)

const (
	// MaxBytes leaves room for a long chain of certificates.
	MaxBytes       = 64 << 10
	requestTimeout = 20 * time.Second
)

// Authority is a timestamp authority. It learns only hashes.
type Authority struct{ url *url.URL }

// NewAuthority returns the authority at an HTTP URL, which may hold a user and
// a password. No error quotes more of it than the host.
func NewAuthority(address string) (*Authority, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" {
		return nil, errors.New("a timestamp authority's address must be like https://tsa.example/tsr")
	}
	return &Authority{u}, nil
}

// Stamp returns the authority's response for data, in DER. It is signed by the
// certificate within it; whether that can be trusted is for Check to say.
func (a *Authority) Stamp(ctx context.Context, data []byte) ([]byte, error) {
	response, err := a.stamp(ctx, data)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if err != nil {
		return nil, fmt.Errorf("timestamp from %s: %w", a.url.Host, err)
	}
	return response, nil
}

func (a *Authority) stamp(ctx context.Context, data []byte) ([]byte, error) {
	nonce, err := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 63))
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(data)
	imprint := messageImprint{pkix.AlgorithmIdentifier{Algorithm: oidSHA256, Parameters: asn1.NullRawValue}, hash[:]}
	query, err := asn1.Marshal(timeStampReq{Version: 1, Imprint: imprint, Nonce: nonce, Certificate: true})
	if err != nil {
		return nil, err
	}
	reply, err := a.post(ctx, query)
	if err != nil {
		return nil, err
	}
	stamp, err := parse(reply, data)
	if err != nil {
		return nil, err
	}
	if stamp.nonce == nil || stamp.nonce.Cmp(nonce) != 0 {
		return nil, errors.New("the answer is to another request")
	}
	return reply, nil
}

func (a *Authority) post(ctx context.Context, query []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url.String(), bytes.NewReader(query))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/timestamp-query")
	request.Close = true // The next request is minutes away.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, MaxBytes+1))
}
