package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// How much show tells.
const (
	shownActions = 100
	shownLater   = 10
	// laterRecords is how many records are read in the search for later actions.
	laterRecords = 500
)

func newShow() *cobra.Command {
	var filters filterFlags
	var registry keysFlag
	cmd := &cobra.Command{
		Use:   "show LEDGER ID",
		Short: "Tell what happened in one action or execution",
		Long: `Show tells each action that has ID: who asked, what was allowed and approved,
what the tool was given and what came of it, with a timeline, the findings,
what is missing, the amendments, and later actions on the same resource.

ID is whatever --id takes. LEDGER may be a bundle. Show marks a record that
was changed after signing; with --keys it checks signatures too.`,
		Example: `  spanseal show data/ledger dec_inv_1042
  spanseal show bundle.zip execution:run_7`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, args, &filters, &registry)
		},
	}
	filters.addForReading(cmd)
	registry.add(cmd, optional)
	return cmd
}

func show(cmd *cobra.Command, args []string, flags *filterFlags, registry *keysFlag) error {
	ctx := cmd.Context()
	filter, err := flags.filter(args[1:]...)
	if err != nil {
		return err
	} else if filter.IsZero() {
		return withHint(errors.New("no ID was given"), "'spanseal find' lists actions with their ids")
	}
	from, err := openChecked(cmd, args[0], registry)
	if err != nil {
		return err
	}
	defer from.close()
	latest, total, err := query.Collect(from.Latest(ctx, filter), shownActions)
	if err == nil && total == 0 && len(filter.Types)+len(filter.Findings) == 0 {
		latest, total, err = besideActions(ctx, from.Reader, filter)
	}
	if err != nil {
		return err
	} else if total == 0 {
		return from.nothingFound(&filter)
	}
	slices.SortFunc(latest, query.ByOccurrence)
	histories, err := from.Histories(ctx, latest)
	if err != nil {
		return err
	}
	later, more, err := onSameResources(ctx, from.Reader, latest)
	if err != nil {
		return err
	}
	text := bufio.NewWriter(cmd.OutOrStdout())
	out := newPrinter(text)
	for i := range histories {
		if i > 0 {
			out.line("")
			out.line("%s", strings.Repeat("-", 80))
		}
		printStory(out, story.Tell(&histories[i]))
		printLater(out, histories[i].Latest, later, more)
	}
	if total > len(latest) {
		from.stderr.line("These are %d of %d actions; narrow them with filters, or list them with 'spanseal find'.", len(latest), total)
	}
	return cmp.Or(out.err, text.Flush(), from.finish())
}

// besideActions finds an approval whose action has no record yet, or the admin record
// that erased an action.
func besideActions(ctx context.Context, d *query.Reader, filter ledger.Filter) ([]ledger.Entry, int, error) {
	filter.Types = slices.DeleteFunc(record.EventTypeValues(), record.EventType.IsAction)
	return query.Collect(d.Latest(ctx, filter), shownActions)
}

// onSameResources returns, by time, actions from the first one's time on that
// have one of their resources. It reports whether there may be more.
func onSameResources(ctx context.Context, d *query.Reader, actions []ledger.Entry) ([]ledger.Entry, bool, error) {
	filter := ledger.Filter{Since: actions[0].Record.AuditEvent.Occurred()}
	for _, entry := range actions {
		if id := entry.Record.AuditEvent.RequestedAction.Resource.ID; id != "" {
			filter.Resources = append(filter.Resources, id)
		}
	}
	if filter.Resources == nil {
		return nil, false, nil
	}
	found, more, err := d.First(ctx, filter, laterRecords)
	slices.SortFunc(found, query.ByOccurrence)
	return found, more, err
}

func printStory(out *printer, s story.Story) {
	subject := strings.TrimSpace(s.Action + " " + s.Resource + " at")
	out.line("%s: %s %s UTC", strings.ToUpper(s.Outcome), subject, s.At.Format(time.DateTime))
	if len(s.Findings) > 0 { // they follow
		s.Remark = strings.TrimSpace(strings.TrimPrefix(s.Remark, s.Findings[0].Text))
	}
	if s.Remark != "" {
		out.line("%s", s.Remark)
	}
	heading(out, "Warning", len(s.Warnings) > 0)
	for _, warning := range s.Warnings {
		out.line("  %s", warning)
	}
	heading(out, "Findings", len(s.Findings)+len(s.Claims) > 0)
	for _, f := range s.Findings {
		out.line("  %s (%s)", f.Text, strings.TrimSuffix(string(f.Code)+" at "+f.Where, " at "))
	}
	for _, claim := range s.Claims {
		out.line("  %s", claim)
	}
	heading(out, "Reviews", len(s.Reviews) > 0)
	for _, r := range s.Reviews {
		out.line("  %s %s", r.Text, r.Note)
		for _, concern := range r.Concerns {
			out.line("    On the finding: %s", concern)
		}
	}
	if heading(out, "Not supplied", s.Missing != "") {
		out.line("  %s", s.Missing)
	}
	if heading(out, "Taken from the collector's defaults, not observed", s.Defaulted != "") {
		out.line("  %s", s.Defaulted)
	}
	out.line("")
	printAnswers(out, "%-25s%s", s.Answers)
	heading(out, "Timeline", len(s.Timeline) > 0)
	for _, m := range s.Timeline {
		out.line("  %s  %s", m.At.Format(time.DateTime+".000"), strings.TrimSuffix(m.What+"  ["+m.Source+"]", "  []"))
	}
	heading(out, "Signed records", true)
	for _, r := range s.Records {
		out.line("  %-19s  %s  %s", r.Recorded, r.EventID, r.What)
	}
	heading(out, "Ids", len(s.IDs) > 0)
	printAnswers(out, "  %-14s%s", s.IDs)
}

func heading(out *printer, title string, wanted bool) bool {
	if wanted {
		out.line("")
		out.line("%s", title)
	}
	return wanted
}

func printAnswers(out *printer, format string, answers []story.Answer) {
	for _, answer := range answers {
		for _, line := range answer.Lines {
			out.line(format, answer.Question, line)
			answer.Question = ""
		}
	}
}

func printLater(out *printer, action ledger.Entry, candidates []ledger.Entry, more bool) {
	e := &action.Record.AuditEvent
	resource := e.RequestedAction.Resource
	if !heading(out, "Later actions on "+resource.ID, resource.ID != "" && e.EventType.IsAction()) {
		return
	}
	later := slices.DeleteFunc(slices.Clone(candidates), func(entry ledger.Entry) bool {
		other := &entry.Record.AuditEvent
		r := other.RequestedAction.Resource
		return other.EventID == e.EventID || query.ByOccurrence(entry, action) < 0 || other.Scope.OrganizationRef != e.Scope.OrganizationRef ||
			r.ID != resource.ID || r.Type != resource.Type && r.Type != "" && resource.Type != ""
	})
	for _, entry := range later[:min(len(later), shownLater)] {
		b := story.Sketch(&entry)
		out.line("  %s  %s  %s: %s by %s", b.At.Format(time.DateTime), b.EventID, b.Outcome, b.Action, cmp.Or(b.Requester, b.Agent, "someone unrecorded"))
	}
	if more || len(later) > shownLater {
		out.line("  'spanseal find --resource' lists all that there are.")
	} else if len(later) == 0 {
		out.line("  None among these records")
	}
}
