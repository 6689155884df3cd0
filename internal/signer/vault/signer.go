package vault

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
)

// vaultCalls is how many calls one batch has under way at once.
const vaultCalls = 4

// vaultSigner signs with the newest version of a Transit key that the registry
// lists. So Vault may rotate when it likes: no record is signed by a version
// that verifiers cannot know.
type vaultSigner struct {
	client *Client

	mu       sync.Mutex // guards all below
	registry signer.Watched[*keys.Registry]
	versions []Version
	// askedFor is the registry at the time versions was read. A new registry or
	// a failure makes the signer ask again.
	askedFor *keys.Registry
}

// NewSigner returns a Signer for a Transit key. It reads the registry, but does
// not need Vault yet.
func NewSigner(client *Client, registry string) (signer.Signer, error) {
	s := &vaultSigner{client: client, registry: signer.Watched[*keys.Registry]{Path: registry, Load: keys.LoadRegistry}}
	if _, err := s.registry.Get(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *vaultSigner) Key(ctx context.Context) (keys.Key, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	registry, err := s.registry.Get()
	if err != nil {
		return keys.Key{}, err
	}
	if registry != s.askedFor {
		versions, err := s.client.Versions(ctx)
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
		signer.ErrWrongKey, s.registry.Path, s.client)
}

func (s *vaultSigner) Registry() (*keys.Registry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.registry.Get()
}

func (s *vaultSigner) Sign(ctx context.Context, key keys.Key, messages [][]byte) ([][]byte, error) {
	s.mu.Lock()
	versions := s.versions
	s.mu.Unlock()
	at := slices.IndexFunc(versions, func(v Version) bool { return v.Public.Equal(key.PublicKey) })
	if at < 0 {
		return nil, fmt.Errorf("%s no longer has the key %s", s.client, key.ID)
	}

	signatures := make([][]byte, len(messages))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(vaultCalls)
	for from := 0; from < len(messages); from += BatchSize {
		calls.Go(func() error {
			part, err := s.client.Sign(ctx, versions[at], messages[from:min(from+BatchSize, len(messages))])
			copy(signatures[from:], part)
			return err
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
