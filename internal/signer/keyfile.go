package signer

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"

	fast "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"github.com/spanseal/spanseal/keys"
)

// fileSigner signs with what a key file holds at the time.
type fileSigner struct {
	mu       sync.Mutex // guards all below
	file     Watched[ed25519.PrivateKey]
	registry Watched[*keys.Registry]
	// mustList is set once there has been a registry. Losing it must not bring
	// a revoked key back.
	mustList bool
	// A batch that began before a rotation ends with the previous key.
	current, previous ed25519.PrivateKey
	// alone lists current, for want of a registry.
	alone *keys.Registry
}

// OpenKeyFile returns a Signer for a PKCS #8 file, which may be swapped at any
// time. If a registry lies beside the file, it must list the key, and says
// whose chains the key may continue.
func OpenKeyFile(path string) (Signer, error) { return OpenListedKeyFile(path, "") }

// OpenListedKeyFile is OpenKeyFile with the registry in another place, unless that is "".
func OpenListedKeyFile(path, registry string) (Signer, error) {
	s := &fileSigner{mustList: registry != ""}
	if registry == "" {
		registry = RegistryBeside(path)
	}
	s.file = Watched[ed25519.PrivateKey]{Path: path, Load: keys.LoadSigningKey}
	s.registry = Watched[*keys.Registry]{Path: registry, Load: keys.LoadRegistry}
	if _, _, err := s.look(); err != nil {
		return nil, err
	}
	return s, nil
}

// RegistryBeside returns where a key file's registry is looked for.
func RegistryBeside(keyFile string) string {
	return filepath.Join(filepath.Dir(keyFile), keys.RegistryFile)
}

// look returns the key and the registry as they are now. It
// reads them in the opposite order to that in which a rotation writes them.
func (s *fileSigner) look() (keys.Key, *keys.Registry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	private, err := s.file.Get()
	if err != nil {
		return keys.Key{}, nil, err
	}
	if !private.Equal(s.current) {
		s.current, s.previous = private, s.current
		s.alone = &keys.Registry{Keys: []keys.Key{keys.NewKey(keys.PublicOf(private))}}
	}
	registry, err := s.registry.Get()
	if errors.Is(err, fs.ErrNotExist) && !s.mustList {
		return s.alone.Keys[0], s.alone, nil
	} else if err != nil {
		return keys.Key{}, nil, err
	}
	s.mustList = true
	key := registry.KeyOf(keys.PublicOf(private))
	if key == nil {
		return keys.Key{}, nil, fmt.Errorf("%w: %s does not list the key in %s, so its records would not verify; restore the matching file",
			ErrWrongKey, s.registry.Path, s.file.Path)
	}
	return *key, registry, nil
}

func (s *fileSigner) Key(context.Context) (keys.Key, error) {
	key, _, err := s.look()
	return key, err
}

func (s *fileSigner) Sign(_ context.Context, key keys.Key, messages [][]byte) ([][]byte, error) {
	s.mu.Lock()
	held := []ed25519.PrivateKey{s.current, s.previous}
	s.mu.Unlock()
	for _, private := range held {
		if private != nil && key.PublicKey.Equal(keys.PublicOf(private)) {
			return signAll(private, messages), nil
		}
	}
	return nil, fmt.Errorf("%s no longer holds the key %s", s.file.Path, key.ID)
}

func (s *fileSigner) Registry() (*keys.Registry, error) {
	_, registry, err := s.look()
	return registry, err
}

// signaturesPerWorker is about a millisecond of work, which is worth a goroutine.
const signaturesPerWorker = 64

// signAll uses a constant-time implementation that takes half the standard
// library's time. Ed25519 is deterministic, and a test holds the two equal.
func signAll(private ed25519.PrivateKey, messages [][]byte) [][]byte {
	signatures := make([][]byte, len(messages))
	workers := min(runtime.GOMAXPROCS(0), 1+len(messages)/signaturesPerWorker)
	share := func(worker int) {
		for i := worker; i < len(messages); i += workers {
			signatures[i] = fast.Sign(fast.PrivateKey(private), messages[i])
		}
	}
	var wg sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { share(worker) })
	}
	share(0)
	wg.Wait()
	return signatures
}
