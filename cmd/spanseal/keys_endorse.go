package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

type endorseCommand struct {
	ledger, signer string
	through        []string
	yes            yesFlag
}

func newKeysEndorse() *cobra.Command {
	var e endorseCommand
	cmd := &cobra.Command{
		Use:   "endorse DIR KEY_ID --ledger DIR",
		Short: "Vouch for records that a revoked key signed after its last anchor",
		Long: `Endorse lists the records that a revoked key signed past its pins, and asks. On a
yes, the current key signs further pins into the registry, and the records are
valid again. Only you can tell whether they are the thief's: hold them against the
source systems first.

With --through, a chain is endorsed up to that event, and other chains not at all.`,
		Example:               "  spanseal keys endorse data/keys KEY_ID --ledger data/ledger",
		Args:                  cobra.ExactArgs(2),
		DisableFlagsInUseLine: true,
		RunE:                  e.run,
	}
	addFlag(cmd, &e.ledger, "ledger", "`DIR` with the ledger", required)
	addFlag(cmd, &e.signer, "signer", signerUsage+" (default: the directory's signing.pem)", optional)
	cmd.Flags().StringArrayVar(&e.through, "through", nil, "`EVENT_ID` of a chain's last honest record; once for each chain")
	e.yes.add(cmd)
	return cmd
}

func (e *endorseCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	return changeKeys(cmd, args[0], func(dir *keys.Dir, out *printer) error {
		key, err := listedKey(dir, args[1])
		if err != nil {
			return err
		} else if !key.Revoked() {
			return fmt.Errorf("%s is not revoked, so its records need no endorsement", key.ID)
		}
		tails, err := e.tails(ctx, dir.Registry, key)
		if err != nil {
			return err
		} else if len(tails) == 0 {
			out.line("%s signed no record past its pins.", key.ID)
			return nil
		}
		endorser, err := openSigner(signerIn(args[0], e.signer), filepath.Join(args[0], keys.RegistryFile))
		if err != nil {
			return err
		}
		if err := e.yes.confirm(cmd, fmt.Sprintf("Vouch for %s?", count(printTails(out, tails), "record"))); err != nil {
			return err
		}
		known := len(key.Pins)
		for _, tail := range tails {
			if err := signer.Endorse(ctx, endorser, key, tail.Pin, time.Now()); err != nil {
				return err
			}
		}
		if err := dir.Save(); err != nil {
			return err
		}
		printPins(out, key.Pins[known:])
		return nil
	})
}

func (e *endorseCommand) tails(ctx context.Context, registry *keys.Registry, key *keys.Key) ([]verify.Tail, error) {
	if _, err := openLedger(ctx, e.ledger); err != nil {
		return nil, err
	}
	return verify.Tails(ctx, e.ledger, registry, key, e.through...)
}

// shownAtEachEnd is how many of a long tail's first and last records are listed.
const shownAtEachEnd = 10

// printTails returns the number of records. It lists each of the ledger's own
// admin records, since a forged one could excuse a deletion.
func printTails(out *printer, tails []verify.Tail) (total int64) {
	for _, tail := range tails {
		n := len(tail.Records)
		out.line("Chain %s, up to sequence %d: %s still there", tail.Pin.ChainID, tail.Pin.Size-1, count(int64(n), "record"))
		var skipping bool
		for i, r := range tail.Records {
			shown := i < shownAtEachEnd || i >= n-shownAtEachEnd || strings.HasPrefix(string(r.EventType), "ledger.")
			if shown {
				out.line("  %d  %s  %s  %s", r.Sequence, r.RecordedAt, r.EventID, r.EventType)
			} else if !skipping {
				out.line("  ...")
			}
			skipping = !shown
		}
		total += int64(n)
	}
	return total
}
