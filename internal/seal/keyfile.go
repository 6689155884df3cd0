package seal

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/spanseal/spanseal/keys"
)

// localSigner holds its private key in memory.
type localSigner struct {
	private  ed25519.PrivateKey
	key      keys.Key
	registry *keys.Registry // nil if there is none beside the key
}

// NewSigner returns a Signer for one key, which continues no other key's chain.
func NewSigner(private ed25519.PrivateKey) Signer {
	return &localSigner{private: private, key: keys.NewKey(publicOf(private))}
}

// OpenKeyFile returns a Signer for a PKCS #8 file. If a registry lies beside
// the file, it must list the key, and says whose chains the key may continue.
func OpenKeyFile(path string) (Signer, error) {
	private, err := keys.LoadSigningKey(path)
	if err != nil {
		return nil, err
	}
	registryPath := filepath.Join(filepath.Dir(path), keys.RegistryFile)
	registry, err := keys.LoadRegistry(registryPath)
	if errors.Is(err, fs.ErrNotExist) {
		return NewSigner(private), nil
	} else if err != nil {
		return nil, err
	}
	key := registry.KeyOf(publicOf(private))
	if key == nil {
		return nil, fmt.Errorf("%w: %s does not list the key in %s, so its records would not verify; restore the matching file",
			ErrWrongKey, registryPath, path)
	}
	return &localSigner{private: private, key: *key, registry: registry}, nil
}

func publicOf(private ed25519.PrivateKey) ed25519.PublicKey {
	return ed25519.PublicKey(private[ed25519.SeedSize:])
}

func (s *localSigner) Key(context.Context) (keys.Key, error) { return s.key, nil }

// signaturesPerWorker is about half a millisecond of work, which is worth a goroutine.
const signaturesPerWorker = 32

func (s *localSigner) Sign(_ context.Context, _ keys.Key, messages [][]byte) ([][]byte, error) {
	signatures := make([][]byte, len(messages))
	// Half the processors: the others receive, and are often the same cores' second threads.
	workers := min((runtime.GOMAXPROCS(0)+1)/2, 1+len(messages)/signaturesPerWorker)
	share := func(worker int) {
		for i := worker; i < len(messages); i += workers {
			signatures[i] = ed25519.Sign(s.private, messages[i])
		}
	}
	var wg sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { share(worker) })
	}
	share(0)
	wg.Wait()
	return signatures, nil
}

func (s *localSigner) Follows(_ context.Context, previousID string) error {
	if previousID == s.key.ID || s.registry != nil && s.registry.Key(previousID) != nil {
		return nil
	}
	return fmt.Errorf("%w: the ledger was last signed by %s, but this key is %s; use that key, or put a %s that lists both beside the key file",
		ErrWrongKey, previousID, s.key.ID, keys.RegistryFile)
}
