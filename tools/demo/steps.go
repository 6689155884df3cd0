package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/record"
)

// invoices is how many the example agent handles.
const invoices = 5

func runAgent(ctx context.Context, site *harness.Site) error {
	tools, err := os.ReadFile(filepath.Join("examples", "invoice-agent", "tools.yaml"))
	if err != nil {
		return err
	}
	// The default configuration, with the agent's catalog and waits short enough to watch.
	collector, err := site.Start(ctx, string(tools), "processors::audit_event: {settle: 300ms, max_wait: 1s}")
	if err != nil {
		return err
	}
	defer collector.Kill()
	if err := show(ctx, site, 0, "invoice-agent", "-audit", "http://"+site.AuditHTTP, "-traces", "http://"+site.TracesHTTP); err != nil {
		return err
	}
	if err := awaitRecords(ctx, site); err != nil {
		return err
	}
	return collector.Stop()
}

// awaitRecords waits until each invoice's record has a known end.
func awaitRecords(ctx context.Context, site *harness.Site) error {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		events, err := site.Events(ctx)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		open := func(e *record.Event) bool { return e.Execution.BusinessOutcome == record.OutcomeUnknown }
		if latest := harness.Latest(events); len(latest) == invoices && !slices.ContainsFunc(latest, open) {
			return nil
		}
	}
	return fmt.Errorf("not all actions were recorded in time; see %s/collector.log", dir)
}

func list(ctx context.Context, site *harness.Site) error {
	events, err := site.Events(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "#\tEVENT\tDECISION\tPOLICY\tAPPROVED BY\tCALL\tNOTES")
	sequences := map[string]int64{}
	for _, e := range events {
		sequences[e.EventID] = e.Sequence
		var calls, notes []string
		for _, call := range e.ToolCalls {
			calls = append(calls, string(call.Status))
		}
		for _, finding := range e.Findings {
			notes = append(notes, string(finding.Code))
		}
		if parent, ok := sequences[e.Correlation.ParentEventID]; ok {
			notes = append(notes, fmt.Sprintf("amends #%d", parent))
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\n", e.Sequence, e.EventType, e.Policy.DecisionID,
			e.Policy.Decision, e.Approval.Reviewer.ID, strings.Join(calls, ", "), strings.Join(notes, ", "))
	}
	return table.Flush()
}

func verify(ctx context.Context, site *harness.Site) error {
	return show(ctx, site, 0, "spanseal", harness.VerifyArgs("data/ledger")...)
}

func tamper(ctx context.Context, site *harness.Site) error {
	const from, to = `"31000.00"`, `"310.00"`
	if err := os.CopyFS(filepath.Join(dir, "changed"), os.DirFS(filepath.Join(dir, "data", "ledger"))); err != nil {
		return err
	}
	segments, err := filepath.Glob(filepath.Join(dir, "changed", "default-*", "*.jsonl"))
	if err != nil || len(segments) == 0 {
		return errors.Join(err, errors.New("the ledger has no segment to change"))
	}
	text, err := os.ReadFile(segments[0])
	if err != nil {
		return err
	}
	if err := os.WriteFile(segments[0], bytes.Replace(text, []byte(from), []byte(to), 1), 0o600); err != nil {
		return err
	}
	fmt.Printf("In the copy, the violation's amount %s now reads %s.\n", from, to)
	return show(ctx, site, 1, "spanseal", harness.VerifyArgs("changed")...)
}
