package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/keys"
)

func newKeys() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "List, rotate and revoke signing keys",
		Long: `These commands work on the directory that 'spanseal init' wrote. A collector that
reads it follows each change without a restart. After a change, give the new
registry.json to whoever verifies.`,
		// Without these, a misspelt subcommand would succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newKeysList(), newKeysAdd(), newKeysRotate(), newKeysRevoke(), newKeysEndorse())
	return cmd
}

const keyDirHint = "name the directory that 'spanseal init' wrote"

// changeKeys runs change, which must save what it changes, on a locked key directory.
func changeKeys(cmd *cobra.Command, path string, change func(*keys.Dir, *printer) error) error {
	dir, err := keys.OpenDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return withHint(err, keyDirHint)
	} else if err != nil {
		return err
	}
	defer dir.Close()
	warnIfExposed(filepath.Join(path, keys.SigningFile))
	out, before := newPrinter(cmd.OutOrStdout()), dir.Registry.Fingerprint()
	if err := change(dir, out); err != nil {
		return err
	}
	if after := dir.Registry.Fingerprint(); after != before {
		out.line("Give %s to whoever verifies.", filepath.Join(path, keys.RegistryFile))
		out.line("Registry fingerprint: %s", after)
	}
	return out.err
}

func listedKey(dir *keys.Dir, id string) (*keys.Key, error) {
	if key := dir.Registry.Key(id); key != nil {
		return key, nil
	}
	return nil, withHint(fmt.Errorf("the registry has no key %q", id), "'spanseal keys list DIR' shows the ids")
}

func newKeysList() *cobra.Command {
	return &cobra.Command{
		Use:     "list DIR",
		Short:   "Show the registry's keys and their state",
		Example: "  spanseal keys list data/keys",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			registry, err := keys.LoadRegistry(filepath.Join(args[0], keys.RegistryFile))
			if err != nil {
				return withHint(err, keyDirHint)
			}
			// An auditor's directory has no private key.
			var signing *keys.Key
			if private, err := keys.LoadSigningKey(filepath.Join(args[0], keys.SigningFile)); err == nil {
				signing = registry.KeyOf(keys.PublicOf(private))
			}
			out := newPrinter(cmd.OutOrStdout())
			for _, key := range registry.Keys {
				state := keyState(&key, time.Now())
				if signing != nil && signing.ID == key.ID {
					state += "; in " + keys.SigningFile
				}
				out.line("%s  %s", key.ID, state)
				printPins(out, key.Pins)
			}
			out.line("Registry fingerprint: %s", registry.Fingerprint())
			return out.err
		},
	}
}

func keyState(key *keys.Key, now time.Time) string {
	switch {
	case key.Revoked():
		return "revoked as of " + key.RevokedAt.Format(time.RFC3339)
	case now.Before(key.NotBefore):
		return "not valid before " + key.NotBefore.Format(time.RFC3339)
	case key.NotAfter.IsZero():
		return "active"
	case key.ValidAt(now):
		return "retiring at " + key.NotAfter.Format(time.RFC3339)
	default:
		return "retired at " + key.NotAfter.Format(time.RFC3339)
	}
}

func printPins(out *printer, pins []keys.Pin) {
	for _, pin := range pins {
		how := "anchored"
		if pin.Endorsement != nil {
			how = "endorsed by " + pin.Endorsement.KeyID
		}
		out.line("  chain %s: pinned at %s, %s", pin.ChainID, count(pin.Size, "record"), how)
	}
}

func newKeysAdd() *cobra.Command {
	var signer string
	cmd := &cobra.Command{
		Use:   "add DIR --signer KEY",
		Short: "List another key in the registry",
		Long: `Add lists the public half of a key file, or of the newest version of a key in
Vault or a KMS. It retires nothing.`,
		Example: `  spanseal keys add data/keys --signer vault:transit/spanseal
  spanseal keys add data/keys --signer second-collector/signing.pem`,
		Args:                  cobra.ExactArgs(1),
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return changeKeys(cmd, args[0], func(dir *keys.Dir, out *printer) error {
				public, err := publicKey(cmd.Context(), signer)
				if err != nil {
					return err
				}
				if key := dir.Registry.KeyOf(public); key != nil {
					out.line("Already listed: %s, %s", key.ID, keyState(key, time.Now()))
					return nil
				}
				key := dir.Registry.Add(public)
				if err := dir.Save(); err != nil {
					return err
				}
				out.line("Added %s", key.ID)
				return nil
			})
		},
	}
	addFlag(cmd, &signer, "signer", signerUsage, required)
	return cmd
}

// publicKey returns the public half of what a --signer flag names.
func publicKey(ctx context.Context, signer string) (ed25519.PublicKey, error) {
	service, hint, err := openService(ctx, signer)
	if err != nil {
		return nil, err
	}
	if service == nil {
		private, err := keys.LoadSigningKey(signer)
		if err != nil {
			return nil, err
		}
		warnIfExposed(signer)
		return keys.PublicOf(private), nil
	}
	versions, err := service.Versions(ctx)
	if err != nil {
		return nil, withHint(err, hint)
	}
	return versions[0].Public, nil
}

// signerIn returns a --signer flag's value, or else a key directory's own key.
func signerIn(dir, signer string) string { return cmp.Or(signer, filepath.Join(dir, keys.SigningFile)) }
