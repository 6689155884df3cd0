package main

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/keys"
)

const defaultGrace = 24 * time.Hour

type rotateCommand struct {
	signer string
	old    string
	grace  time.Duration
}

func newKeysRotate() *cobra.Command {
	var r rotateCommand
	cmd := &cobra.Command{
		Use:   "rotate DIR",
		Short: "Replace the signing key; what it signed stays valid",
		Long: `Rotate lists a new key in the registry and puts it in the place of signing.pem,
whose old content is gone afterwards. The old key stays valid for a grace period,
in which collectors with a copy of the files must get the new ones.

With --signer it does the same for a key in Vault: it lists the newest version,
which it has Vault make unless there is an unlisted one, and retires the others.

In a KMS, make the new key or version first. Name it with --signer, and the one
that it replaces with --old.`,
		Example: `  spanseal keys rotate data/keys
  spanseal keys rotate data/keys --signer vault:transit/spanseal`,
		Args: cobra.ExactArgs(1),
		RunE: r.run,
	}
	addFlag(cmd, &r.signer, "signer", "`KEY` in a service: vault:MOUNT/NAME or kms:KEY", optional)
	addFlag(cmd, &r.old, "old", "`KEY_ID` that a key in a KMS replaces", optional)
	cmd.Flags().DurationVar(&r.grace, "grace", defaultGrace, "how long the old key stays valid")
	return cmd
}

func (r *rotateCommand) run(cmd *cobra.Command, args []string) error {
	// A batch may be on its way, and a collector's clock may be ahead.
	if r.grace < time.Minute {
		return withHint(errors.New("--grace must be at least 1m"), "to void a key at once, use 'spanseal keys revoke'")
	}
	return changeKeys(cmd, args[0], func(dir *keys.Dir, out *printer) error {
		rotate, until := rotateFile, time.Now().Add(r.grace).Truncate(time.Second)
		switch inKMS := strings.HasPrefix(r.signer, kmsPrefix); {
		case inKMS != (r.old != ""):
			return withHint(errors.New("--old and --signer kms:KEY go together"), "'spanseal keys list DIR' shows the ids")
		case inKMS:
			rotate = r.rotateKMS
		case r.signer != "":
			rotate = r.rotateVault
		}
		fresh, old, err := rotate(cmd.Context(), dir, until)
		if err != nil {
			return err
		}
		out.line("New key: %s", fresh.ID)
		for _, id := range old {
			out.line("Old key: %s, %s", id, keyState(dir.Registry.Key(id), time.Now()))
		}
		out.line("Collectors that read a copy of these files need the new ones before the old key ends.")
		return nil
	})
}

func rotateFile(_ context.Context, dir *keys.Dir, until time.Time) (fresh *keys.Key, old []string, err error) {
	current, err := dir.Signing()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, withHint(err, "for a key in Vault, add --signer vault:MOUNT/NAME")
	} else if err != nil {
		return nil, nil, err
	}
	fresh, err = dir.Rotate(until)
	return fresh, []string{current.ID}, err
}

func (r *rotateCommand) rotateVault(ctx context.Context, dir *keys.Dir, until time.Time) (fresh *keys.Key, old []string, err error) {
	name, ok := strings.CutPrefix(r.signer, vaultPrefix)
	if !ok {
		return nil, nil, withHint(errors.New("--signer names no key in Vault or a KMS"), "leave it out to rotate the directory's signing.pem")
	}
	client, err := openVault(name)
	if err != nil {
		return nil, nil, withHint(err, vaultHint)
	}
	versions, err := client.Versions(ctx)
	if err == nil && dir.Registry.KeyOf(versions[0].Public) != nil {
		if err = client.Rotate(ctx); err == nil {
			versions, err = client.Versions(ctx)
		}
	}
	if err != nil {
		return nil, nil, withHint(err, vaultHint)
	}
	if dir.Registry.KeyOf(versions[0].Public) != nil {
		return nil, nil, withHint(errors.New("the new version does not show in Vault yet"), "run this again")
	}
	for _, version := range versions[1:] {
		if key := dir.Registry.KeyOf(version.Public); key != nil && key.ValidAt(until) && !key.Revoked() {
			key.Retire(until)
			old = append(old, key.ID)
		}
	}
	fresh = dir.Registry.Add(versions[0].Public)
	return fresh, old, dir.Save()
}

func (r *rotateCommand) rotateKMS(ctx context.Context, dir *keys.Dir, until time.Time) (fresh *keys.Key, old []string, err error) {
	public, err := publicKey(ctx, r.signer)
	if err != nil {
		return nil, nil, err
	}
	key, err := listedKey(dir, r.old)
	if err != nil {
		return nil, nil, err
	}
	if dir.Registry.KeyOf(public) != nil {
		return nil, nil, withHint(errors.New("the registry lists that key already"), "make a new key or version in the KMS, and name it with --signer")
	}
	if key.ValidAt(until) && !key.Revoked() {
		key.Retire(until)
	}
	fresh = dir.Registry.Add(public)
	return fresh, []string{r.old}, dir.Save()
}
