package redact

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxKeyFile bounds what is read when the path names some other file.
const maxKeyFile = 4096

// Key is the fingerprint key. It is safe for concurrent use, and prints as its id.
type Key struct {
	secret [32]byte
	id     string
}

// NewKey returns the key with the given secret.
func NewKey(secret [32]byte) *Key {
	// Every other message under the key is 32 or 33 bytes long, so no value can yield the id.
	mac := hmac.New(sha256.New, secret[:])
	mac.Write([]byte("spanseal key id"))
	return &Key{secret: secret, id: hex.EncodeToString(mac.Sum(nil)[:8])}
}

// LoadKey reads a file of 64 hex digits in either case. White space and a byte order mark are ignored.
// Errors never show the file's content.
func LoadKey(path string) (*Key, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read fingerprint key: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxKeyFile), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("read fingerprint key: %w", err)
	}
	digits := bytes.Join(bytes.Fields(text), nil)
	var secret [32]byte
	if len(digits) != 2*len(secret) && all(string(digits), classHex) {
		return nil, fmt.Errorf("fingerprint key %s has %d hex digits: want 64, as spanseal init writes them", path, len(digits))
	}
	if _, err := hex.AppendDecode(secret[:0], digits); err != nil {
		// The cause would quote a byte of the file.
		return nil, fmt.Errorf("fingerprint key %s is not hex: want 64 hex digits, as spanseal init writes them", path)
	}
	return NewKey(secret), nil
}

// ID names the key in records: 16 hex digits that reveal nothing of it.
func (k *Key) ID() string { return k.id }

// Format prints the id whatever the verb, so that a stray log line cannot show the secret.
func (k Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "fingerprint key "+k.id) }
