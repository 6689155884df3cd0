package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

type revokeCommand struct {
	anchors  []string
	stolenAt string
	roots    rootsFlag
}

func newKeysRevoke() *cobra.Command {
	var r revokeCommand
	cmd := &cobra.Command{
		Use:   "revoke DIR KEY_ID --anchors DIR",
		Short: "Void a stolen key, except for what had been anchored",
		Long: `Revoke pins how far each chain had been anchored. The key's records up to there
stay valid. Nothing else that it signed is valid, whatever time it claims, until
'spanseal keys endorse' vouches for it. If the key is the directory's signing.pem,
a new one takes its place.

Give --anchors once for each ledger that the key signed. With --stolen-at, later
anchors and timestamps do not count. If the thief could write to the anchors, add
--timestamp-roots: then only timestamped anchors count.`,
		Example: `  spanseal keys revoke data/keys KEY_ID --anchors data/anchors
  spanseal keys revoke data/keys KEY_ID --anchors data/anchors --stolen-at 2027-03-01T08:00:00Z`,
		Args:                  cobra.ExactArgs(2),
		DisableFlagsInUseLine: true,
		RunE:                  r.run,
	}
	cmd.Flags().StringArrayVar(&r.anchors, "anchors", nil, "`DIR` with a ledger's anchors (required)")
	_ = cmd.MarkFlagRequired("anchors") // It fails only for a flag that does not exist.
	addFlag(cmd, &r.stolenAt, "stolen-at", "earliest `TIME` at which the key may have been stolen, in RFC 3339 (default: now)", optional)
	r.roots.add(cmd)
	return cmd
}

func (r *revokeCommand) run(cmd *cobra.Command, args []string) (err error) {
	var revocation verify.Revocation
	at := time.Now()
	if cmd.Flags().Changed("stolen-at") {
		if revocation.Before, err = time.Parse(time.RFC3339, r.stolenAt); err != nil || revocation.Before.Unix() <= 0 {
			return fmt.Errorf("--stolen-at %q is not a past time like %s", r.stolenAt, at.UTC().Format(time.RFC3339))
		}
		if revocation.Before.After(at) {
			return fmt.Errorf("--stolen-at %q is in the future: it is now %s", r.stolenAt, at.UTC().Format(time.RFC3339))
		}
		at = revocation.Before
	}
	if revocation.TimestampRoots, err = r.roots.load(); err != nil {
		return err
	}
	return changeKeys(cmd, args[0], func(dir *keys.Dir, out *printer) error {
		key, err := listedKey(dir, args[1])
		if err != nil {
			return err
		} else if key.Revoked() {
			// New pins could take in what the thief has anchored since.
			return withHint(fmt.Errorf("%s is already %s", key.ID, keyState(key, at)),
				"'spanseal keys endorse' extends its pins, and 'spanseal keys rotate' replaces it")
		}
		revocation.Registry, revocation.Key = dir.Registry, key
		pins, err := r.pins(cmd.Context(), &revocation, out)
		if err != nil {
			return err
		}
		return revoke(dir, key, at, pins, out)
	})
}

func (r *revokeCommand) pins(ctx context.Context, revocation *verify.Revocation, out *printer) (all []keys.Pin, err error) {
	for _, location := range r.anchors {
		pins, notes, err := revocation.Pins(ctx, location)
		if err != nil {
			return nil, withHint(err, "nothing was changed; name the exporter's anchors, or if they are lost, set revoked_at in the registry and run 'spanseal keys endorse'")
		}
		for _, note := range notes {
			out.line("Note: %s.", note)
		}
		all = append(all, pins...)
	}
	return all, nil
}

func revoke(dir *keys.Dir, key *keys.Key, at time.Time, pins []keys.Pin, out *printer) (err error) {
	dropped := dir.Registry.Revoke(key, at, pins)
	var fresh *keys.Key
	if signing, _ := dir.Signing(); signing == key {
		fresh, err = dir.Rotate(time.Now().Add(defaultGrace).Truncate(time.Second))
	} else {
		err = dir.Save()
	}
	if err != nil {
		return errors.Join(errors.New("the revocation may not have been saved"), err)
	}
	out.line("%s is %s", key.ID, keyState(key, at))
	if printPins(out, pins); len(pins) == 0 {
		out.line("  no record had been anchored, so none is pinned")
	}
	if dropped > 0 {
		out.line("Dropped %s that it had made since.", count(int64(dropped), "endorsement"))
	}
	if fresh != nil {
		out.line("New key: %s", fresh.ID)
	}
	out.line("Its records past these pins fail verification; 'spanseal keys endorse' shows whether there are any.")
	return nil
}
