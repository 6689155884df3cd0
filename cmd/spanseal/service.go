package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/signer/kms"
	"github.com/spanseal/spanseal/internal/signer/vault"
)

const (
	vaultPrefix = "vault:"
	vaultHint   = "set VAULT_ADDR, and VAULT_TOKEN or 'vault login'; the key must be of type ed25519"
	kmsPrefix   = "kms:"
	kmsHint     = "log in as for the cloud's own command line; the key must be an Ed25519 key that you may read and sign with"
)

// openService returns the key service that a --signer flag names, and what to try
// if it fails. It returns nil if the flag names a file.
func openService(ctx context.Context, key string) (service signer.Service, hint string, err error) {
	if name, ok := strings.CutPrefix(key, vaultPrefix); ok {
		hint = vaultHint
		service, err = openVault(name)
	} else if name, ok := strings.CutPrefix(key, kmsPrefix); ok {
		hint = kmsHint
		service, err = kms.Open(ctx, kms.Settings{Key: name, Endpoint: os.Getenv("SPANSEAL_KMS_ENDPOINT")})
	}
	if err != nil {
		return nil, hint, withHint(err, hint)
	}
	return service, hint, nil
}

// openVault goes by the environment, as the vault command does, so the token is
// never on a command line.
func openVault(name string) (*vault.Client, error) {
	settings := vault.Settings{
		Address: os.Getenv("VAULT_ADDR"), Key: name, Token: os.Getenv("VAULT_TOKEN"),
		Namespace: os.Getenv("VAULT_NAMESPACE"), CAFile: os.Getenv("VAULT_CACERT"),
	}
	if home, err := os.UserHomeDir(); err == nil {
		login := filepath.Join(home, ".vault-token")
		if _, err := os.Stat(login); err == nil {
			settings.TokenFile = login
		}
	}
	return vault.New(settings)
}
