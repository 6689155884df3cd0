package main

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/keys"
)

func init() { register(newInit) }

func newInit() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Make a signing key, a fingerprint key and a key registry",
		Long: `Init writes three files into DIR, and overwrites nothing:

  signing.pem       signs records and checkpoints; keep it secret
  fingerprint.key   keys fingerprints and pseudonyms; keep it secret
  registry.json     the public key; give a copy to whoever verifies`,
		Example: "  spanseal init data/keys",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			registry, err := keys.Init(dir)
			if errors.Is(err, fs.ErrExist) {
				return withHint(err, "nothing was changed; keep using these keys, or name another directory")
			} else if err != nil {
				return err
			}
			out := newPrinter(cmd.OutOrStdout())
			out.line("Wrote %s (secret)", filepath.Join(dir, keys.SigningFile))
			out.line("Wrote %s (secret)", filepath.Join(dir, keys.FingerprintFile))
			out.line("Wrote %s (public; give a copy to whoever verifies)", filepath.Join(dir, keys.RegistryFile))
			out.line("Key id: %s", registry.Keys[0].ID)
			out.line("Registry fingerprint: %s", registry.Fingerprint())
			return out.err
		},
	}
}
