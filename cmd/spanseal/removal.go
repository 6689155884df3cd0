package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
)

// removal is the course of a command that removes records: plan, show, ask, apply.
type removal struct {
	adminFlags
	yes yesFlag
}

func (r *removal) add(cmd *cobra.Command) {
	r.adminFlags.add(cmd)
	r.yes.add(cmd)
}

func (r *removal) run(cmd *cobra.Command, location string, plan func(*retention.Keeper) (*retention.Plan, error)) (*retention.Plan, error) {
	keeper, err := r.open(cmd.Context(), location)
	if err != nil {
		return nil, err
	}
	defer r.bar.clear()
	shown, err := plan(keeper)
	if errors.Is(err, blob.ErrLocked) {
		return nil, withHint(err, "nothing was changed; run it again once the lock has ended, or choose fewer records")
	} else if err != nil {
		return nil, err
	}
	out := newPrinter(cmd.OutOrStdout())
	if printPlan(out, shown); out.err != nil {
		return nil, out.err
	}
	final := shown
	if going := shown.Records + shown.Pending; going > 0 && !r.yes {
		if err := r.yes.confirm(cmd, "Remove "+count(going, "record")+" for good?"); err != nil {
			return nil, err
		}
		// The question may have stood for a long time.
		if final, err = plan(keeper); err != nil {
			return nil, err
		} else if !final.Same(shown) {
			return nil, withHint(errors.New("the records or the holds changed meanwhile, so nothing was removed"), "run the command again")
		}
	}
	ids, err := keeper.Apply(cmd.Context(), final)
	if err != nil {
		return nil, withHint(err, "run the command again; it takes up whatever was declared and not yet removed")
	}
	out.line("Removed %s.", count(final.Records+final.Pending, "record"))
	for _, id := range ids {
		out.line("Declared in %s.", id)
	}
	return final, out.err
}

func printPlan(out *printer, plan *retention.Plan) {
	for _, s := range plan.Samples {
		out.line("  %s  %s  %-23s %s", s.Occurred.Format(time.RFC3339), s.EventID, s.Type, strings.TrimSpace(s.Request+" "+s.Resource))
	}
	if more := plan.Records - int64(len(plan.Samples)); more > 0 {
		out.line("  ... and %d more", more)
	}
	for _, class := range slices.Sorted(maps.Keys(plan.ByClass)) {
		tally := plan.ByClass[class]
		out.line("To remove: %s of %s", count(tally.Records, "record"), describeClass(plan, class, tally.End))
	}
	for _, class := range slices.Sorted(maps.Keys(plan.Mandatory)) {
		tally := plan.Mandatory[class]
		out.line("To keep: %s, for the mandatory %s", count(tally.Records, "record"), describeClass(plan, class, tally.End))
	}
	for _, part := range []struct {
		records int64
		format  string
	}{
		{plan.Pending, "To remove: %s that an interrupted run declared"},
		{plan.Amending, "To keep: %s, until the records that they amend expire"},
		{plan.Locked, "To keep: %s, locked by the storage"},
		{plan.Held, "To keep: %s under a hold, or with scope.legal_hold"},
		{plan.OtherRoles, "To keep: %s of actions that this actor did not ask for, nor had done in their name; --any-role takes those too"},
	} {
		if part.records > 0 {
			out.line(part.format, count(part.records, "record"))
		}
	}
}

// describeClass says why a class is kept, and how long is left until end.
func describeClass(plan *retention.Plan, name string, end time.Time) string {
	i := slices.IndexFunc(plan.Classes, func(class record.RetentionClass) bool { return class.Name == name })
	if name == "" {
		return "no class"
	} else if i < 0 {
		return fmt.Sprintf("class %q, which has no purpose or duration configured", name)
	}
	class := fmt.Sprintf("class %q (%s)", name, plan.Classes[i].Purpose)
	if end.IsZero() {
		return class + ", kept for ever"
	} else if end.Before(plan.At) {
		return class + ", expired"
	}
	return fmt.Sprintf("%s, with up to %s left of %s, until %s", class, timeLeft(plan.At, end), plan.Classes[i].Duration, end.Format(time.DateOnly))
}

// timeLeft rounds up, to hours within the last two days and otherwise to days.
func timeLeft(now, end time.Time) string {
	const day = 24 * time.Hour
	if left := end.Sub(now); left < 2*day {
		return count(int64((left+time.Hour-1)/time.Hour), "hour")
	}
	end = end.Add(day - 1)
	years := end.Year() - now.Year()
	if now.AddDate(years, 0, 0).After(end) {
		years--
	}
	days := int64(end.Sub(now.AddDate(years, 0, 0)) / day)
	if years == 0 {
		return count(days, "day")
	} else if days == 0 {
		return count(int64(years), "year")
	}
	return count(int64(years), "year") + " and " + count(days, "day")
}
