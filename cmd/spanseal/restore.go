package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/record"
)

type restoreCommand struct {
	adminFlags
	adminRecords string
}

func newRestore() *cobra.Command {
	var r restoreCommand
	cmd := &cobra.Command{
		Use:   "restore LEDGER --acts DIR --signer KEY --anchors DIR",
		Short: "Ready a ledger that was put back from a backup",
		Long: `Restore is run on a ledger and anchors that were put back from a backup, before
the collector starts. It ends the restored chains, so that new records cannot
contradict lost ones. It then repeats the holds, releases and erasures that were
made since the backup, and removes the erased records again without asking.

--acts is the latest copy of the ledger's own chains, the folders ledger-*, or
any ledger that has them. If there is no later copy, name LEDGER itself.
Running it twice does no harm.`,
		Example: "  spanseal restore data/ledger --acts acts --signer data/keys/signing.pem --anchors data/anchors",
		Args:    cobra.ExactArgs(1),
		RunE:    r.restore,
	}
	addFlag(cmd, &r.adminRecords, "acts", "`DIR` with the latest copy of the ledger's own chains", required)
	r.add(cmd)
	return cmd
}

func (r *restoreCommand) restore(cmd *cobra.Command, args []string) error {
	ctx, out, stderr := cmd.Context(), newPrinter(cmd.OutOrStdout()), newPrinter(cmd.ErrOrStderr())
	settings, err := r.settings(ctx, args[0])
	if err != nil {
		return err
	}
	adminRecords, void, err := signedAdminRecords(ctx, r.adminRecords, settings.Signer)
	if err != nil {
		return withHint(fmt.Errorf("--acts: %w", err), "nothing was changed; name a whole copy of this ledger's folders ledger-*")
	}
	for _, adminRecord := range void {
		stderr.line("warning: the %s %s is not validly signed, and is not repeated", adminRecord.EventType, adminRecord.EventID)
	}
	bar := newProgress()
	repeated, err := retention.Restore(ctx, settings, bar.finder, adminRecords)
	if bar.clear(); errors.Is(err, writer.ErrBehind) {
		return withHint(err, "put back the anchors of the same backup, and keep the newer ones apart")
	} else if err != nil {
		return err
	}
	for _, adminRecord := range repeated {
		out.line("Repeated %s %s of %s (%s).", adminRecord.EventType, adminRecord.EventID, adminRecord.OccurredAt, adminRecord.Ledger.Reason)
	}
	out.line("Repeated %s.", count(int64(len(repeated)), "admin record"))
	if out.err != nil {
		return out.err
	}
	again := removal{adminFlags: r.adminFlags, yes: true}
	plan, err := again.run(cmd, args[0], func(keeper *retention.Keeper) (*retention.Plan, error) { return keeper.PlanRestored(ctx) })
	if err == nil && plan.Held+plan.Mandatory.Records() > 0 {
		return reportKept(stderr, plan)
	}
	return err
}

// signedAdminRecords returns the admin records at a location that the signer's registry vouches for, and the others.
func signedAdminRecords(ctx context.Context, location string, signer signer.Signer) (valid, void []*record.Event, _ error) {
	registry, err := signer.Registry()
	if err != nil {
		return nil, nil, err
	}
	ledger, err := ledger.Open(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	log, err := ledger.AdminLog(ctx)
	if err == nil {
		err = log.Update(ctx)
	}
	if err == nil {
		void, err = writer.Void(log, registry)
	}
	if err != nil {
		return nil, nil, err
	}
	return slices.DeleteFunc(log.Events(), func(adminRecord *record.Event) bool { return slices.Contains(void, adminRecord) }), void, nil
}
