package keys

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spanseal/spanseal/internal/durable"
)

const (
	lockFile = ".lock"
	// nextSuffix marks a file that is about to take another's place.
	nextSuffix = ".next"
)

// Dir is a key directory that is being changed. Collectors may read it meanwhile.
type Dir struct {
	// Registry is written by Save and by Rotate.
	Registry *Registry

	path string
	lock io.Closer
}

// OpenDir locks a key directory against other changes, and reads its registry.
func OpenDir(path string) (*Dir, error) {
	registryPath := filepath.Join(path, RegistryFile)
	if _, err := os.Stat(registryPath); err != nil {
		return nil, fmt.Errorf("read key registry: %w", err)
	}
	lock, err := durable.OS.Lock(filepath.Join(path, lockFile))
	if err != nil {
		return nil, fmt.Errorf("change keys: %w", err)
	}
	registry, err := LoadRegistry(registryPath)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Dir{Registry: registry, path: path, lock: lock}, nil
}

// Close lets go of the directory. It saves nothing.
func (d *Dir) Close() error { return d.lock.Close() }

// Add lists a public key, unless it is listed, and returns its entry.
func (r *Registry) Add(public ed25519.PublicKey) *Key {
	if r.KeyOf(public) == nil {
		r.Keys = append(r.Keys, NewKey(public))
	}
	return r.KeyOf(public)
}

// Retire ends the key's validity at the given time, unless it ends sooner.
func (k *Key) Retire(at time.Time) {
	if k.NotAfter.IsZero() || at.Before(k.NotAfter) {
		k.NotAfter = at.UTC()
	}
}

// Signing returns the entry for the key in the directory's signing.pem.
func (d *Dir) Signing() (*Key, error) {
	path := filepath.Join(d.path, SigningFile)
	private, err := LoadSigningKey(path)
	if err != nil {
		return nil, err
	}
	key := d.Registry.KeyOf(PublicOf(private))
	if key == nil {
		return nil, fmt.Errorf("the registry beside %s does not list that key", path)
	}
	return key, nil
}

// Rotate puts a new key in the place of signing.pem, saves the registry, and
// returns the new entry. The old key stays valid until the given time, for
// collectors that get the files later. The new one has no not_before, as it
// will sign what occurred before it was made.
//
// The registry changes first, so no signer ever holds an unlisted key. A crash
// leaves the new key waiting beside the old, and the next Rotate takes it up.
func (d *Dir) Rotate(oldUntil time.Time) (*Key, error) {
	old, err := d.Signing()
	if err != nil {
		return nil, err
	}
	old.Retire(oldUntil)

	path := filepath.Join(d.path, SigningFile)
	private, err := LoadSigningKey(path + nextSuffix)
	// A waiting key is not taken up after a theft, which may have included it.
	if err != nil || old.Revoked() || !d.awaits(PublicOf(private)) {
		if _, private, err = ed25519.GenerateKey(nil); err != nil {
			return nil, err
		}
	}
	data, err := MarshalSigningKey(private)
	if err != nil {
		return nil, err
	}
	if err := stage(path, data); err != nil {
		return nil, err
	}
	key := d.Registry.Add(PublicOf(private))
	if err := d.Save(); err != nil {
		return nil, err
	}
	return key, promote(path)
}

// awaits reports whether an interrupted rotation has listed a key.
func (d *Dir) awaits(public ed25519.PublicKey) bool {
	key := d.Registry.KeyOf(public)
	return key != nil && !key.Revoked() && key.NotAfter.IsZero()
}

// Save writes the registry in one step, if it would load again.
func (d *Dir) Save() error {
	data, err := d.Registry.Marshal()
	if err != nil {
		return err
	}
	if _, err := ParseRegistry(data); err != nil {
		return err
	}
	path := filepath.Join(d.path, RegistryFile)
	if err := stage(path, data); err != nil {
		return err
	}
	return promote(path)
}

// stage writes a file's successor with the same owner and mode, so that a
// collector can still read it after root has changed it.
func stage(path string, data []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	next := path + nextSuffix
	if err := durable.OS.Replace(next, data); err != nil {
		return err
	}
	if owner := durable.Stat(info); owner.Known {
		if err := os.Chown(next, owner.User, owner.Group); err != nil {
			return fmt.Errorf("keep the owner of %s: %w", path, err)
		}
	}
	return os.Chmod(next, info.Mode()&fs.ModePerm)
}

func promote(path string) error {
	if err := durable.OS.Rename(path+nextSuffix, path); err != nil {
		return err
	}
	return durable.OS.SyncDir(filepath.Dir(path))
}

// PublicOf returns the public half of a key.
func PublicOf(private ed25519.PrivateKey) ed25519.PublicKey {
	return ed25519.PublicKey(private[ed25519.SeedSize:])
}
