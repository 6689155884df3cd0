// Package kms signs with an Ed25519 key in AWS KMS or Google Cloud KMS. Both
// sign one message a call, under a quota of calls that others may share.
package kms

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/spanseal/spanseal/internal/signer"
)

const (
	// At about 15 ms a call, so many calls at once reach AWS's default quota.
	concurrentCalls = 16
	callTimeout     = 10 * time.Second
	// After so long a throttled call fails, and its batch waits in the processor.
	maxThrottled = 30 * time.Second
)

var (
	awsKey    = regexp.MustCompile(`^arn:[a-z-]+:kms:([a-z0-9-]+):\d{12}:(key|alias)/[\w/-]+$`)
	googleKey = regexp.MustCompile(`^projects/[\w.:-]+/locations/[\w-]+/keyRings/[\w-]+/cryptoKeys/[\w-]+/cryptoKeyVersions/\d+$`)

	// errBusy marks an answer that says to call again later.
	errBusy = errors.New("over the quota, or busy")
)

// Settings name a key.
type Settings struct {
	// Key is the ARN of an AWS key or alias, or the resource name of a Google key version.
	Key string
	// Endpoint, if set, takes the place of the service's own URL.
	Endpoint string
}

// Validate checks the form of the settings.
func (s Settings) Validate() error {
	if !awsKey.MatchString(s.Key) && !googleKey.MatchString(s.Key) {
		return fmt.Errorf("key %q is neither arn:aws:kms:REGION:ACCOUNT:key/ID (or alias/NAME) "+
			"nor projects/P/locations/L/keyRings/R/cryptoKeys/K/cryptoKeyVersions/N", s.Key)
	}
	if u, err := url.Parse(s.Endpoint); s.Endpoint != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
		return errors.New("endpoint must be a URL such as https://kms.example")
	}
	return nil
}

// cloud is one service's API. Each method makes one call.
type cloud interface {
	// publicKey returns a name that stays with this key pair, and the key as a DER SubjectPublicKeyInfo.
	publicKey(ctx context.Context, key string) (name string, der []byte, err error)
	sign(ctx context.Context, name string, message []byte) ([]byte, error)
}

type service struct {
	key   string
	cloud cloud
}

// Open looks for the cloud's credentials, but does not call its key service yet.
func Open(ctx context.Context, settings Settings) (signer.Service, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	s, open := &service{key: settings.Key}, openGoogle
	if awsKey.MatchString(s.key) {
		open = openAWS
	}
	var err error
	if s.cloud, err = open(ctx, settings); err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	return s, nil
}

func (s *service) String() string { return "KMS key " + s.key }

func (s *service) Limits() (messages, calls int) { return 1, concurrentCalls }

func (s *service) Versions(ctx context.Context) ([]signer.Version, error) {
	var name string
	der, err := s.call(ctx, func() (der []byte, err error) {
		name, der, err = s.cloud.publicKey(ctx, s.key)
		return der, err
	})
	if err != nil {
		return nil, err
	}
	parsed, _ := x509.ParsePKIXPublicKey(der)
	public, ok := parsed.(ed25519.PublicKey)
	if !ok {
		return nil, fmt.Errorf("%w: %s is not an Ed25519 key", signer.ErrWrongKey, s)
	}
	return []signer.Version{{Name: name, Public: public}}, nil
}

func (s *service) Sign(ctx context.Context, version signer.Version, messages [][]byte) ([][]byte, error) {
	signature, err := s.call(ctx, func() ([]byte, error) { return s.cloud.sign(ctx, version.Name, messages[0]) })
	return [][]byte{signature}, err
}

// call waits longer after each refusal by the quota. Only that call is repeated,
// so the signatures that a batch already has are not paid for twice.
func (s *service) call(ctx context.Context, once func() ([]byte, error)) ([]byte, error) {
	pause := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 2 * time.Second}
	answer, err := backoff.Retry(ctx, func() ([]byte, error) {
		answer, err := once()
		if err != nil && !errors.Is(err, errBusy) {
			err = backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithBackOff(pause), backoff.WithMaxElapsedTime(maxThrottled))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	return answer, nil
}
