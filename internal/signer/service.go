package signer

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/spanseal/spanseal/keys"
)

// Service is a key that a key service holds. It is safe for concurrent use.
type Service interface {
	// String names the key in messages.
	String() string
	// Versions returns the versions that may sign, newest first. There is at least one.
	Versions(ctx context.Context) ([]Version, error)
	// Limits returns the most messages that Sign takes, and how many calls may be under way.
	Limits() (messages, calls int)
	// Sign returns one signature for each message. The caller checks them.
	Sign(ctx context.Context, version Version, messages [][]byte) ([][]byte, error)
}

// Version is one version of a Service's key.
type Version struct {
	// Name is the service's own name for it.
	Name   string
	Public ed25519.PublicKey
}

// serviceSigner signs with the newest version that the registry lists. So a
// service may rotate when it likes: no record is signed by a version that
// verifiers cannot know.
type serviceSigner struct {
	service Service

	mu       sync.Mutex // guards all below
	registry Watched[*keys.Registry]
	versions []Version
	// askedFor is the registry at the time versions was read. A new registry or
	// a failure makes the signer ask again.
	askedFor *keys.Registry
}

// OpenService returns a Signer for a key in a service. It reads the registry, but
// does not need the service yet.
func OpenService(service Service, registry string) (Signer, error) {
	s := &serviceSigner{service: service, registry: Watched[*keys.Registry]{Path: registry, Load: keys.LoadRegistry}}
	if _, err := s.registry.Get(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *serviceSigner) Key(ctx context.Context) (keys.Key, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	registry, err := s.registry.Get()
	if err != nil {
		return keys.Key{}, err
	}
	if registry != s.askedFor {
		versions, err := s.service.Versions(ctx)
		if err != nil {
			return keys.Key{}, err
		}
		s.versions, s.askedFor = versions, registry
	}
	for _, version := range s.versions {
		if key := registry.KeyOf(version.Public); key != nil {
			return *key, nil
		}
	}
	s.askedFor = nil
	return keys.Key{}, fmt.Errorf("%w: %s lists no version of %s, so its records would not verify; 'spanseal keys add' lists one",
		ErrWrongKey, s.registry.Path, s.service)
}

func (s *serviceSigner) Registry() (*keys.Registry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.registry.Get()
}

func (s *serviceSigner) Sign(ctx context.Context, key keys.Key, messages [][]byte) ([][]byte, error) {
	s.mu.Lock()
	versions := s.versions
	s.mu.Unlock()
	at := slices.IndexFunc(versions, func(v Version) bool { return v.Public.Equal(key.PublicKey) })
	if at < 0 {
		return nil, fmt.Errorf("%s no longer has the key %s", s.service, key.ID)
	}

	signatures := make([][]byte, len(messages))
	calls, ctx := errgroup.WithContext(ctx)
	size, width := s.service.Limits()
	calls.SetLimit(width)
	for from := 0; from < len(messages); from += size {
		calls.Go(func() error {
			part := messages[from:min(from+size, len(messages))]
			signed, err := s.service.Sign(ctx, versions[at], part)
			if err != nil {
				return err
			}
			copy(signatures[from:from+len(part)], signed)
			// A signature by another key of the same name, once stored, would spoil a chain for good.
			for i, message := range part {
				if !ed25519.Verify(key.PublicKey, message, signatures[from+i]) {
					return fmt.Errorf("%s gave a signature that does not fit the public key of version %s", s.service, versions[at].Name)
				}
			}
			return nil
		})
	}
	if err := calls.Wait(); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.askedFor = nil
		return nil, err
	}
	return signatures, nil
}
