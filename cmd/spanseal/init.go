package main

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/keys"
)

func newInit() *cobra.Command {
	var signer string
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Make a signing key, a fingerprint key and a key registry",
		Long: `Init writes three files into DIR, and overwrites nothing:

  signing.pem       signs records and checkpoints; keep it secret
  fingerprint.key   keys fingerprints and pseudonyms; keep it secret
  registry.json     the public key; give a copy to whoever verifies

With --signer, the registry lists that key, and no signing.pem is made.`,
		Example: `  spanseal init data/keys
  spanseal init data/keys --signer vault:transit/spanseal`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			registry, err := initKeys(cmd.Context(), dir, signer)
			if errors.Is(err, fs.ErrExist) {
				return withHint(err, "nothing was changed; keep using these keys, or name another directory")
			} else if err != nil {
				return err
			}
			out := newPrinter(cmd.OutOrStdout())
			if signer == "" {
				out.line("Wrote %s (secret)", filepath.Join(dir, keys.SigningFile))
			}
			out.line("Wrote %s (secret)", filepath.Join(dir, keys.FingerprintFile))
			out.line("Wrote %s (public; give a copy to whoever verifies)", filepath.Join(dir, keys.RegistryFile))
			out.line("Key id: %s", registry.Keys[0].ID)
			out.line("Registry fingerprint: %s", registry.Fingerprint())
			return out.err
		},
	}
	addFlag(cmd, &signer, "signer", signerUsage, optional)
	return cmd
}

func initKeys(ctx context.Context, dir, signer string) (*keys.Registry, error) {
	if signer == "" {
		return keys.Init(dir)
	}
	public, err := publicKey(ctx, signer)
	if err != nil {
		return nil, err
	}
	return keys.InitFor(dir, public)
}
