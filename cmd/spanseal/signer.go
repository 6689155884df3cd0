package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/signer/vault"
	"github.com/spanseal/spanseal/keys"
)

const (
	vaultPrefix = "vault:"
	signerUsage = "signing `KEY`: a file, or " + vaultPrefix + "MOUNT/NAME with VAULT_ADDR and VAULT_TOKEN set"
	vaultHint   = "set VAULT_ADDR, and VAULT_TOKEN or 'vault login'; the key must be of type ed25519"
)

// signerFlag is --signer, with the --keys that a key in Vault needs.
type signerFlag struct {
	key string
	cmd *cobra.Command
}

func (f *signerFlag) add(cmd *cobra.Command) {
	addFlag(cmd, &f.key, "signer", signerUsage, required)
	// As a persistent flag, it gives way to a command's own --keys.
	cmd.PersistentFlags().String("keys", "", "`REGISTRY` that lists the signing key (default: the one beside the key file)")
	f.cmd = cmd
}

func (f *signerFlag) keys() *keysFlag { return &keysFlag{f.cmd.Flag("keys").Value.String()} }

func (f *signerFlag) open() (signer.Signer, error) {
	return openSigner(f.key, f.keys().path)
}

// registry returns the registry that the signer goes by, or nil if it has none.
func (f *signerFlag) registry(ctx context.Context) (*keys.Registry, error) {
	if f.keys().path != "" {
		return f.keys().load(ctx)
	}
	registry, err := keys.LoadRegistry(signer.RegistryBeside(f.key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return registry, err
}

func openSigner(key, registry string) (signer.Signer, error) {
	if s3.IsURL(key) || s3.IsURL(registry) {
		return nil, withHint(errors.New("a command that signs reads its key and registry from files, not from a bucket"), "copy the registry here")
	}
	client, err := openVault(key)
	switch {
	case err != nil:
		return nil, err
	case client != nil && registry == "":
		return nil, withHint(errors.New("a key in Vault needs --keys"), "name the registry.json that lists it")
	case client != nil:
		return vault.NewSigner(client, registry)
	}
	signer, err := signer.OpenListedKeyFile(key, registry)
	if err != nil {
		return nil, withHint(err, "--signer takes the signing.pem that 'spanseal init' wrote")
	}
	warnIfExposed(key)
	return signer, nil
}

// warned holds the key files that were warned of: a command may open one twice.
var warned = map[string]bool{}

func warnIfExposed(keyFile string) {
	if warning := keys.Exposure(keyFile); warning != nil && !warned[keyFile] {
		warned[keyFile] = true
		newPrinter(os.Stderr).line("warning: %s", warning.Error())
	}
}

// openVault returns nil if key names a file. It goes by the environment, as the
// vault command does, so the token is never on a command line.
func openVault(key string) (*vault.Client, error) {
	name, ok := strings.CutPrefix(key, vaultPrefix)
	if !ok {
		return nil, nil
	}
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
	client, err := vault.New(settings)
	if err != nil {
		return nil, withHint(err, vaultHint)
	}
	return client, nil
}
