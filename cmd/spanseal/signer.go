package main

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
)

const signerUsage = "signing `KEY`: a file, " + vaultPrefix + "MOUNT/NAME with VAULT_ADDR and VAULT_TOKEN set, or " + kmsPrefix + "KEY"

// signerFlag is --signer, with the --keys that a key in a service needs.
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
	service, _, err := openService(context.Background(), key)
	switch {
	case err != nil:
		return nil, err
	case service != nil && registry == "":
		return nil, withHint(errors.New("a key in Vault or a KMS needs --keys"), "name the registry.json that lists it")
	case service != nil:
		return signer.OpenService(service, registry)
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
