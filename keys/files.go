package keys

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spanseal/spanseal/internal/durable"
)

// The files of a key directory.
const (
	SigningFile     = "signing.pem"
	FingerprintFile = "fingerprint.key"
	RegistryFile    = "registry.json"
)

const pemType = "PRIVATE KEY"

// Init makes new keys in dir. If any of the three files exists, it writes
// nothing and returns an error that matches fs.ErrExist.
func Init(dir string) (*Registry, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	signing, err := MarshalSigningKey(private)
	if err != nil {
		return nil, err
	}
	return initDir(dir, public, file{filepath.Join(dir, SigningFile), signing})
}

// InitFor is Init for a signing key that is kept elsewhere.
func InitFor(dir string, public ed25519.PublicKey) (*Registry, error) { return initDir(dir, public) }

type file struct {
	path string
	data []byte
}

func initDir(dir string, public ed25519.PublicKey, files ...file) (*Registry, error) {
	registry := &Registry{Keys: []Key{NewKey(public)}}
	listing, err := registry.Marshal()
	if err != nil {
		return nil, err
	}
	fingerprint := make([]byte, 32)
	rand.Read(fingerprint)

	files = append(files,
		file{filepath.Join(dir, FingerprintFile), fmt.Appendf(nil, "%x\n", fingerprint)},
		file{filepath.Join(dir, RegistryFile), listing})
	for _, file := range files {
		if _, err := os.Lstat(file.path); err == nil {
			return nil, fmt.Errorf("%s: %w", file.path, fs.ErrExist)
		}
	}
	if err := durable.OS.MkdirAll(dir); err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := durable.OS.Create(file.path, file.data); err != nil {
			return nil, err
		}
	}
	return registry, nil
}

// MarshalSigningKey returns a private key as PKCS #8 in PEM.
func MarshalSigningKey(private ed25519.PrivateKey) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: pemType, Bytes: der}), nil
}

// LoadSigningKey reads an Ed25519 private key in PKCS #8. Its errors never
// quote the file.
func LoadSigningKey(path string) (ed25519.PrivateKey, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read signing key: %w", err)
	}
	if block, _ := pem.Decode(trimBOM(data)); block != nil && block.Type == pemType {
		parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
		if private, ok := parsed.(ed25519.PrivateKey); ok && err == nil {
			return private, nil
		}
	}
	return nil, fmt.Errorf("signing key %s is not an unencrypted Ed25519 key in PKCS #8 PEM, as 'spanseal init' writes it", path)
}

// Exposure returns a warning if path is a file that everyone may read, and nil
// otherwise. It is no reason to refuse a key: Kubernetes mounts Secrets so.
// On Windows, where the mode says nothing of readers, there is none.
func Exposure(path string) error {
	if info, err := os.Stat(path); err == nil && durable.Stat(info).Known && info.Mode()&0o004 != 0 {
		return fmt.Errorf("everyone can read the private key %s (mode %04o); take that right away with chmod o-r, or with a Secret's defaultMode", path, info.Mode().Perm())
	}
	return nil
}
